"""Synthetic exports, each with honest columns and with planted ones that show the day of the export in old rows.

A planted column's name starts with `today_`, and so does that of a planted table. The check never reads a name.
`benchmarks/leaks.py` measures its false alarms and its power on these.
"""

import numpy as np
import pandas as pd

import hitherto

START = pd.Timestamp("2022-01-01")
DAYS = 730


def dates(days):
    return START + pd.to_timedelta(np.floor(days), "D")


def so_far(days):
    return pd.Series(dates(days)).where(np.asarray(days) < DAYS)


def declared(frame, time=None, ahead=(), **settings):
    def type_of(name, dtype):
        if dtype.kind == "M":
            return {"type": "date", "known": "ahead"} if name in ahead else "date"
        return "id" if name.endswith("id") else {"b": "flag", "f": "number", "i": "number"}.get(dtype.kind, "category")

    columns = {name: type_of(name, dtype) for name, dtype in frame.dtypes.items()}
    return {"columns": columns} | ({"time": time} if time else {"static": True}) | settings, frame


def project_of(tables, planted, of, **top):
    """Without `planted`, only the honest tables and columns are declared."""

    def wanted(named):
        return {name: each for name, each in named.items() if planted or not name.startswith("today_")}

    specs = {name: table | {"columns": wanted(table["columns"])} for name, (table, _) in wanted(tables).items()}
    spec = {
        "name": "export",
        "entity": "id",
        "tables": specs,
        "predict": {"kind": "window", "of": of, "horizon": "1mo"},
    }
    return hitherto.load(spec | top, tables={name: tables[name][1] for name in specs})


def arrivals(random, size):
    """Everyone at once, evenly, or in a business that grows or shrinks."""
    shape = random.choice([0, 1, 0.5, 2])
    return np.floor(DAYS * random.random(size) ** shape if shape else random.uniform(0, 20, size))


def shop(random, size, planted):
    """Customers order at their own rates until they silently stop. Their segment tells both, weakly or very well."""
    ids, joined, segment = np.arange(size), arrivals(random, size), random.integers(0, 3, size)
    strength = random.choice([1.5, 3, 8])
    rate = strength ** (segment - 1.0) * random.gamma(*random.choice([(2, 0.5), (50, 0.02)]), size) / 45
    stops = np.minimum(joined + random.exponential(random.choice([200, 900]) * 2.0 ** (segment - 1)), DAYS)
    counts = 1 + random.poisson(rate * (stops - joined))
    who, is_first = ids.repeat(counts), np.diff(ids.repeat(counts), prepend=-1) > 0
    day = np.where(is_first, joined[who], random.uniform(joined[who], stops[who]))
    fee = random.choice([9.0, 19.0, 49.0], size)
    orders = pd.DataFrame({"id": who, "placed": dates(day), "fee": fee[who]})
    orders["amount"] = random.lognormal(3 + segment[who] / 2, 0.6).round(2)
    orders["store"] = random.choice(list("abcd"), len(who))
    orders = orders.sort_values("placed", ignore_index=True)
    own = orders.groupby("id")
    orders["number_so_far"] = own.cumcount() + 1
    latest, spend = own["placed"].max(), own["amount"].sum()
    quiet = (dates(DAYS) - latest).dt.days
    orders["today_customer_spend"] = orders["id"].map(spend)
    orders["today_days_to_next"] = (own["placed"].shift(-1) - orders["placed"]).dt.days
    last_month = orders[orders["placed"] < dates(DAYS - 30)]

    customers = pd.DataFrame({"id": ids, "joined": dates(joined), "fee": fee, "true_rate": rate})
    customers = customers.assign(
        segment=np.array(["retail", "trade", "wholesale"])[segment],
        credit_limit=(rate * random.lognormal(9, 0.3, size)).round(-1),
        card_number=pd.Series(joined).rank(method="first"),
        born=dates(-random.uniform(7000, 25000, size)),
        first_amount=own["amount"].first(),
        tax_number=pd.Series(random.random(size)).where(segment == 2),
        today_orders=counts,
        today_orders_with_returns=counts + random.binomial(counts, 0.05),
        today_orders_last_month=last_month.groupby("id").size().reindex(ids, fill_value=0),
        today_spend=spend.round(2),
        today_spend_with_tax=(spend * random.uniform(1.18, 1.22, size)).round(),
        today_mean_amount=own["amount"].mean().round(2),
        today_tier=pd.qcut(spend, 3, labels=["bronze", "silver", "gold"]).astype("str"),
        today_quiet_days=quiet,
        today_is_active=quiet < 90,
        today_store=own["store"].last(),
        today_last_order=latest,
        today_last_order_ahead=latest,
    )
    regions = pd.DataFrame({"id": ids, "region": random.choice(["north", "south"], size)})
    tables = {
        "orders": declared(orders, "placed"),
        "customers": declared(customers, random.choice(["joined", None]), ["today_last_order_ahead"]),
        "cardholders": declared(regions[random.random(size) < 0.1 + 0.4 * segment]),
        "registered": declared(regions[segment > 0]),
        "closed": declared(regions.assign(closed=dates(stops))[stops < DAYS], "closed"),
        "today_open_accounts": declared(regions[(quiet < 120).to_numpy()]),
        "today_mostly_open": declared(regions[(quiet < 120).to_numpy() | (random.random(size) < 0.4)]),
        "today_seen": declared(regions.assign(seen=latest), "seen"),
    }
    return project_of(tables, planted, "orders")


def staff(random, size, planted):
    """People leave at a risk that their contract sets. Their exits are in their own rows, or in another table."""
    hired, is_temporary = arrivals(random, size), random.random(size) < 0.3
    stay = random.weibull(random.choice([0.8, 1, 2]), size) * np.where(is_temporary, random.choice([150, 400]), 900)
    term = random.choice([180, 365, 540, 1000], size)
    stay = np.ceil(np.where(random.random(size) < random.choice([0, 0.7]), np.minimum(stay, term), stay))
    has_left, served = hired + stay < DAYS, np.minimum(stay, DAYS - 1 - hired)
    renewal = np.where(random.random(size) < 0.7, 30, 365)
    people = pd.DataFrame({"id": np.arange(size), "hired": dates(hired), "left": so_far(hired + stay)}).assign(
        contract=np.where(is_temporary, "temporary", "permanent"),
        agency=pd.Series(random.choice(["a", "b"], size)).where(is_temporary),
        term_ends=dates(hired + term),
        interview=np.log(stay) + random.normal(0, 0.7, size),
        plan=renewal,
        badge=pd.Series(hired).rank(),
        old_grade=pd.Series(random.random(size)).where(hired < 200),
        today_status=np.where(has_left, random.choice(["quit", "fired"], size), random.choice(["in", "away"], size)),
        today_is_active=has_left == (random.random(size) < 0.02),
        today_reason=pd.Series(random.choice(["pay", "move"], size)).where(has_left & (random.random(size) < 0.6)),
        today_desk=pd.Series(random.random(size)).where(~has_left & (random.random(size) < 0.6)),
        today_team=np.where(has_left & (random.random(size) < 0.6), "pool", random.choice(["red", "blue"], size)),
        today_days_served=served,
        today_expires=dates(hired + 30 * (served // 30 + 1)),
        today_expires_by_plan=dates(hired + renewal * (served // renewal + 1)),
    )
    ahead = ["term_ends", "today_expires", "today_expires_by_plan"]
    tables = {"today_current": declared(people.loc[~has_left, ["id", "badge"]])}
    if random.random() < 0.5:
        tables["people"], exits = declared(people, "hired", ahead), "people.left"
    else:
        tables["people"], exits = declared(people.drop(columns="left"), "hired", ahead), "exits"
        tables["exits"] = declared(people.loc[has_left, ["id", "left"]], "left")
    return project_of(tables, planted, exits, population={"of": "people", "until": exits})


def deliveries(random, size, planted):
    """The mode of shipping all but fixes how long an order takes. What is fetched is never delivered."""
    rows = 4 * size
    day, mode = random.integers(0, DAYS, rows), random.choice(["express", "standard", "fetched"], rows)
    day = DAYS - 1 - day // random.choice([1, 4])
    takes = np.where(mode == "express", random.integers(1, 3, rows), random.integers(3, 8, rows))
    terms = random.choice([14, 30, 60], rows)
    paid = np.maximum(terms + random.normal(0, random.choice([1, 10]), rows).round(), 1)
    orders = pd.DataFrame({"id": random.integers(0, size, rows), "placed": dates(day), "mode": mode}).assign(
        delivered=so_far(day + takes).where(mode != "fetched"),
        paid=so_far(day + paid),
        due=dates(day + terms),
        promised_days=takes,
        terms=terms,
        carrier=pd.Series(random.choice(["van", "post"], rows)).where(mode != "fetched"),
        amount=random.lognormal(3, 1, rows).round(2),
    )
    orders.loc[0, "delivered"] = dates(DAYS + 400)  # A slip of the year.
    is_paid = orders["paid"].notna()
    orders["today_days_late"] = pd.Series(np.maximum(paid - terms, 0)).where(is_paid)
    orders["today_balance"] = orders["amount"].where(~is_paid, 0)
    orders["today_state"] = np.where(is_paid, "paid", "open")
    return project_of({"orders": declared(orders, "placed", ["due"])}, planted, "orders")


def stores(random, size, planted):
    """Weekly sales of a few stores, whose floor space tells their level nearly exactly."""
    count, weeks = size // 10, np.arange(0, DAYS, 7)
    space = random.lognormal(7, 1, count).round()
    who, day = np.arange(count).repeat(len(weeks)), np.tile(weeks, count)
    units = random.poisson(space[who] * (1 + 0.5 * np.sin(day / 58)) * (1 + day / DAYS) / random.choice([1, 300]))
    sales = pd.DataFrame({"id": who, "week": dates(day), "units": units, "day_of_year": dates(day).day_of_year})
    listed = pd.DataFrame({"id": range(count), "space": space, "today_units": sales.groupby("id")["units"].sum()})
    tables = {"sales": declared(sales, "week", period="1w"), "stores": declared(listed)}
    return project_of(tables, planted, "", predict={"kind": "forecast", "of": "sales.units", "distances": [1, 4]})


EXPORTS = {each.__name__: each for each in (shop, staff, deliveries, stores)}


def planted_in(spec):
    tables = {name for name in spec.tables if name.startswith("today_")}
    columns = {f"{name}.{each}" for name, table in spec.tables.items() for each in table.columns if "today_" in each}
    return tables | columns


def named_by(findings):
    """A planted table is found whether its time or its list of members gave it away."""
    return {each.table if each.table.startswith("today_") else each.name for each in findings}
