"""Synthetic invoices. Each customer has a habit, some fall on hard times, and disputes hold up payment."""

import numpy as np
import pandas as pd

from hitherto.demos.making import END, days, ids, scaled, unless_future

START = np.datetime64("2022-01-01")


def tables(random: np.random.Generator, scale: float) -> dict[str, pd.DataFrame]:
    customers, count, span = scaled(300, scale, 10), scaled(14_000, scale, 200), (END - START).astype(int)
    habit = random.gamma(2, 6, customers) - 8
    terms = random.choice([14, 30, 45], customers, p=[0.2, 0.6, 0.2])
    trouble_from = np.where(random.random(customers) < 0.3, random.integers(0, span, customers), span)
    activity = random.lognormal(0, 0.7, customers)

    customer = random.choice(customers, count, p=activity / activity.sum())
    day = np.sort(random.integers(0, span, count))
    amount = np.round(random.lognormal(6.5, 0.9, count), 2)
    disputed = random.random(count) < 0.08
    in_trouble = (day >= trouble_from[customer]) & (day < trouble_from[customer] + 270)
    delay = habit[customer] + 20 * in_trouble + 25 * disputed + 3 * (np.log(amount) - 6.5) + random.gumbel(0, 5, count)
    issued = START + days(day)
    due = issued + days(terms[customer])
    settled = np.maximum(due + days(delay.round().astype(int)), issued + days(1))
    opened = issued + days(random.integers(1, 12, count))

    invoice = ids("INV", np.arange(count))
    invoices = {
        "invoice": invoice,
        "customer": ids("C", customer),
        "region": random.choice(["north", "south", "east", "west"], customers)[customer],
        "amount": amount,
        "issued": issued,
        "due": due,
        "settled": unless_future(settled),
        "days_late": np.where(settled < END, np.maximum((settled - due).astype(int), 0), np.nan),
    }
    disputes = pd.DataFrame({"invoice": invoice, "opened": opened})[disputed & (opened < np.minimum(settled, END))]
    return {"invoices": pd.DataFrame(invoices), "disputes": disputes}
