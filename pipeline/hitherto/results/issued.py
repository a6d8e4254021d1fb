"""Predictions and actions as they were issued. These files are only ever added to: a rebuild changes none of them."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from hitherto.errors import HithertoError
from hitherto.frames import stack
from hitherto.store import Store, digest
from hitherto.store.formats import frame_digest, from_parquet, plain, to_parquet

PREDICTIONS, ACTIONS = "issued", "issued/actions"
"""The folders. Each has one of its own for each cutoff."""
UNKNOWN_QUESTION = "unknown"
_INDEX = "issued/format-1.json"
"""The question and the checksum of each file from format 1, whose name and rows say neither."""
_NAME = re.compile(r"(\d{4}-\d\d-\d\d)/[\dT.]+Z-(\w{16})(?:-(\w{8})-(\w{8}))?\.parquet")
_MEANING = ("kind", "of", "agg", "where", "is", "gap", "horizon", "at", "lead", "period", "blind", "competing_exits")
"""The settings of `predict` that say what a prediction means, and not how it is made."""


@dataclass(frozen=True)
class Issue:
    """One file, as its name describes it. All but the first two are fingerprints."""

    path: str
    cutoff: str
    content: str
    question: str
    checksum: str

    def read(self, store: Store) -> bytes:
        content = store.read(self.path) or b""
        if not digest(content).startswith(self.checksum):
            raise _damaged(store, self.path)
        return content


def question_of(settings: dict[str, Any]) -> str:
    """What a project predicts, as a line of JSON. `settings` are those of its spec that differ from the defaults."""
    predict = settings["predict"]
    table, _, column = predict["of"].partition(".")
    label = settings["tables"][table]["columns"].get(column, {})
    question = {"entity": settings["entity"]} | {name: predict[name] for name in _MEANING if name in predict}
    return json.dumps(plain(question | {name: label[name] for name in ("expr", "scale") if name in label}))


def issues(store: Store, folder: str = PREDICTIONS) -> list[Issue]:
    """In order of cutoff, and then of time. Files of other names are the user's."""
    index, found = store.read_json(_INDEX) or {}, []
    for path in store.files(folder):
        if name := _NAME.fullmatch(path.removeprefix(f"{folder}/")):
            about = index.get(path, {})
            question = name[3] or _short(about.get("question", UNKNOWN_QUESTION))
            found.append(Issue(path, name[1], name[2], question, name[4] or about.get("checksum", "")))
    return found


def keep(
    store: Store, cutoff: str, rows: pd.DataFrame, question: str, data_until: pd.Timestamp, folder: str = PREDICTIONS
) -> None:
    """Adds a copy of the rows, with the time and how far the data went, unless the same were issued before."""
    content, asked = frame_digest(rows)[:16], _short(question)
    if any((each.cutoff, each.content, each.question) == (cutoff, content, asked) for each in issues(store, folder)):
        return
    now = datetime.now(UTC)
    file = to_parquet(rows.assign(predicts=question, issued_at=pd.Timestamp(now), complete_until=data_until))
    name = f"{now:%Y%m%dT%H%M%S.%fZ}-{content}-{asked}-{_short(file)}.parquet"
    store.write(f"{folder}/{cutoff}/{name}", file, durable=True)


def read_all(store: Store, question: str, folder: str) -> list[tuple[str, pd.DataFrame]]:
    """The cutoff and the rows of each file that answers this question, in the order in which they were issued."""
    ours = [issue for issue in issues(store, folder) if issue.question == _short(question)]
    return [(issue.cutoff, from_parquet(issue.read(store))) for issue in ours]


def first_issued(store: Store, question: str, cutoff: str, ids: list[str], outputs: list[str]) -> pd.DataFrame | None:
    """Each of the cutoff's rows as it was first issued in answer to this question."""
    ours = [issue for issue in issues(store) if (issue.cutoff, issue.question) == (cutoff, _short(question))]
    frames = [from_parquet(issue.read(store)) for issue in ours]
    frames = [rows[[*ids, *outputs, "complete_until"]] for rows in frames if {*ids, *outputs} <= set(rows)]
    return stack(frames).drop_duplicates(ids) if frames else None


def migrate(store: Store, question: str) -> None:
    """Records the question of the files from format 1, and leaves them as they are.

    The newest answers the question of the store's last report or, where only `issued/` was restored, the present one.
    So do those before it, back to the last that has other columns or another scale.
    """
    paths = [issue.path for issue in issues(store) if not issue.checksum]
    if not paths:
        return
    if summary := store.read_json("summary.json", keys={"spec"}):
        question = question_of(summary["spec"])
    index, newest = store.read_json(_INDEX) or {}, None
    for path in sorted(paths, key=lambda path: path.rpartition("/")[2], reverse=True):
        content = store.read(path) or b""
        try:
            rows = from_parquet(content)
        except (ValueError, OSError):
            raise _damaged(store, path) from None
        shape = (set(rows), rows["prediction"].dtype.kind == "f" and rows["prediction"].dropna().between(0, 1).all())
        newest = newest or shape
        question = question if shape == newest else UNKNOWN_QUESTION
        index[path] = {"question": question, "checksum": _short(content)}
    store.write(_INDEX, json.dumps(index, indent=1).encode(), durable=True)


def migrated_questions(store: Store) -> dict[str, str]:
    """For each cutoff that was issued in format 1, the question that it first answered, and so was delivered for."""
    index = store.read_json(_INDEX) or {}
    return {path.split("/")[1]: index[path]["question"] for path in sorted(index, reverse=True)}


def _short(value: str | bytes) -> str:
    return digest(value)[:8]


def _damaged(store: Store, path: str) -> HithertoError:
    return HithertoError(
        f"{store.url(path)} is not as it was issued, and cannot be rebuilt. "
        "Restore it from a backup, or move it out of issued/ to go on without it."
    )
