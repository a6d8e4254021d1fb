"""The dates of every split: what each model learned from, and what it then predicted."""

from collections.abc import Mapping, Sequence
from typing import Any

from hitherto.report import charts, words
from hitherto.report.blocks import Block, Chart, PageSection
from hitherto.results import Results

TALLEST = 640
Spans = Sequence[tuple[str, Any, Any]]


def timeline(results: Results) -> PageSection | None:
    if not results.details:
        return None
    kind, fits = results.project_kind, sorted(results.details)
    made = results.predictions.groupby("cutoff")["as_of"].agg(["min", "max"])
    trained, closing, predicted, scored = [], [], [], []
    for key, following in zip(fits, [*fits[1:], "9999"], strict=True):
        label, training = words.month(key), results.details[key]["training"]
        trained.append((label, training["first_as_of"], training["last_as_of"]))
        closing.append((label, training["last_as_of"], training["last_label_known_at"]))
        if len(served := made[(made.index >= key) & (made.index < following)]):
            predicted.append((label, served["min"].min(), last := served["max"].max()))
            if window := kind.label_window(last):
                scored.append((label, last, window[1]))
    parts = {
        "training rows": (trained, charts.ACCENT),
        "their outcomes": (closing, "rgba(31, 137, 165, 0.35)"),
        "predicted rows": (predicted, charts.WARM),
        "outcomes to score": (scored, "rgba(217, 130, 43, 0.3)"),
    }
    caption = "A line for each fit. What it learned (blue) ends by the time that it predicts (orange)."
    blocks: list[Block] = [Chart("Training and prediction", caption, _picture(parts))]
    if splits := results.details[fits[-1]].get("inner_splits"):
        inner = {
            name: ([(f"split {at}", s[f"{part}_start"], s[f"{part}_end"]) for at, s in enumerate(splits, 1)], colour)
            for name, part, colour in (
                ("training rows", "train", charts.ACCENT),
                ("assessed rows", "assess", "#8a6bbd"),
            )
        }
        caption = "Its settings and its blend were chosen on these splits, inside its own training rows."
        blocks.append(Chart(f"Inside the model of {words.month(fits[-1])}", caption, _picture(inner)))
    lead = "A model learns only from rows whose outcomes were known by its cutoff, and predicts the rows that follow."
    return PageSection("windows", "What each model knew", lead, blocks)


def _picture(parts: Mapping[str, tuple[Spans, str]]) -> dict[str, Any]:
    lines = max(len(spans) for spans, _ in parts.values())
    pitch = min(26, TALLEST / lines)
    traces = [charts.spans(name, spans, colour, pitch * 0.55) for name, (spans, colour) in parts.items() if spans]
    y = charts.axis(type="category", range=[lines - 0.5, -0.5], showgrid=False)
    return charts.figure(traces, charts.time_axis(showgrid=True), y, round(150 + pitch * lines))
