"""What `hitherto explain --since` shows: how far one entity's score moved, and why."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd
from rich.console import Group, RenderableType

from hitherto.commands.explain import entity_ids, matches
from hitherto.errors import InputError
from hitherto.frames import stack
from hitherto.kinds.base import Kind
from hitherto.report import words
from hitherto.report.amounts import points, signed
from hitherto.report.sections.rows import cell
from hitherto.report.terminal import heading, table, text
from hitherto.results.movement import TIME, Move, move_of
from hitherto.runner import Runner
from hitherto.runner.predict import checked_features, instant_to_predict

MAX_FEATURES = 8
SMALLEST_SHARE = 0.005


def show_move(runner: Runner, entity: Sequence[str], since: str, at: str | None = None) -> RenderableType:
    """Without `at`, the move ends at the latest point that has rows, as `explain` does."""
    kind, name = runner.project.kind, " / ".join(entity)
    ids, start, end = entity_ids(kind, entity), instant_to_predict(since, kind), instant_to_predict(at, kind)
    rows = _row(kind, ids, start, exactly=True), _row(kind, ids, end, exactly=at is not None)
    then, now = (row["as_of"].iloc[0] for row in rows)
    if then >= now:
        raise InputError(f"--since: the score to explain is that of {words.moment(now)}. Choose a time before it.")
    (earlier_key, earlier), (later_key, later) = runner.checked_model_at(then), runner.checked_model_at(now)
    both = checked_features(kind.at(earlier.chosen_at), stack(rows))
    move = move_of(kind, earlier, both, later, checked_features(kind.at(later.chosen_at), rows[1]))

    is_chance = kind.plain_target != "number"
    spell, change = (words.percent, points) if is_chance else (words.number, signed)
    score = f'the chance of "{move.outcome}"' if move.outcome else "the chance" if is_chance else "the prediction"
    score += ", summed over its periods," if kind.labels_a_row > 1 else ""
    refit = f"the models were fitted in {words.month(earlier_key)} and {words.month(later_key)}"
    parts = [
        ["new data", change(move.from_data), f"the earlier model gives the later data {spell(move.between)}"],
        ["a refitted model", change(move.from_model), refit if earlier_key != later_key else "it is the same model"],
    ]
    return Group(
        text(f"{name} from {words.moment(then)} to {words.moment(now)}", "bold"),
        text(
            f"{words.capital(score)} went from {spell(move.before)} to {spell(move.after)}: "
            f"{change(move.after - move.before)}."
        ),
        text(""),
        table(["because of", "change", ""], parts, [1]),
        heading("What moved it, in the new data"),
        _features(move, kind.at(earlier.chosen_at).descriptions, change),
    )


def _row(kind: Kind, ids: Mapping[str, str], time: pd.Timestamp, exactly: bool) -> pd.DataFrame:
    """The entity's row at this time, or its last before then. Events have rows only at their own times."""
    if exactly and not kind.spec.row_table:
        candidates = iter([kind.rows_at([time])])
    else:
        candidates = (kind.rows(cutoff) for cutoff in reversed(kind.cutoffs) if cutoff <= time)
    for rows in candidates:
        if len(own := rows[matches(rows, ids) & (rows["as_of"] <= time)]):
            return own.tail(1).reset_index(drop=True)
    raise InputError(
        f"{' / '.join(ids.values())} has no row at {words.moment(time)}, and so no score to compare. "
        "`hitherto explain` without --since lists the times at which it has."
    )


def _features(move: Move, descriptions: Mapping[str, str], change: Callable[[float], str]) -> RenderableType:
    sizes = move.features["effect"].abs()
    moved = move.features[sizes > SMALLEST_SHARE * sizes.sum()].head(MAX_FEATURES)
    if moved.empty:
        return text("Nothing that the model reads has changed enough to move it.")
    names = {**descriptions, TIME: "the date, and the history that the model reads itself"}
    lines = [
        [names.get(name, name), _value(before), _value(after), change(effect)]
        for name, before, after, effect in moved.itertuples()
    ]
    rest = move.features["effect"].drop(moved.index)
    if rest.abs().sum() > SMALLEST_SHARE * sizes.sum():
        lines.append([words.counted(int((rest != 0).sum()), "other feature"), "", "", change(rest.sum())])
    return table(["feature", "before", "after", "change"], lines, range(1, 4))


def _value(value: object) -> str:
    if isinstance(value, float) and value % 1 > 0:
        return words.number(value)
    return cell(value) or "missing"
