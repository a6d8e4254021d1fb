"""Plotly figures as plain data, in the report's one style.

Plotly reads tags in names and labels as markup, so every text that enters a figure is escaped here.
"""

from collections.abc import Iterable, Sequence
from html import escape
from textwrap import wrap
from typing import Any

import numpy as np
import pandas as pd

from hitherto.report.words import told_apart

Trace = dict[str, Any]

# Each colour shows on a light and on a dark page. The style sheet colours the text and the grid.
ACCENT, WARM, GREY, INK = "#1f89a5", "#d9822b", "#98a2ad", "#76828f"
PALE, FAINT, CLEAR = "rgba(31, 137, 165, 0.2)", "rgba(31, 137, 165, 0.06)", "rgba(0, 0, 0, 0)"
LABEL_WIDTH, LEGEND_WIDTH = 30, 34
LONGEST_LABEL = 100
DIGITS = 6
SERIES = (WARM, "#8a6bbd", "#5a9e5a", "#c9566b", "#4f8fd9", "#a08a3c")


def literal(text: object) -> str:
    return escape(str(text), quote=False)


def folded(*labels: str) -> list[str]:
    """Labels in short lines, which leave room for the chart on a phone."""
    return ["<br>".join(map(literal, wrap(label, LABEL_WIDTH))) for label in told_apart(labels, LONGEST_LABEL)]


def values(column: Iterable[Any]) -> list[Any]:
    return [value(each) for each in column]


def value(given: Any) -> Any:
    """A JSON value. Times stay on the project's clock, since Plotly knows no zones."""
    if pd.isna(given) or given in (float("inf"), -float("inf")):
        return None
    if isinstance(given, pd.Timestamp):
        return given.tz_localize(None).isoformat()
    return literal(given) if isinstance(given, str) else float(f"{given:.{DIGITS}g}")


def rounded(column: pd.Series) -> list[float | None]:
    """JSON values for many numbers at once, without the decimals that no chart can show."""
    numbers = column.to_numpy(float)
    with np.errstate(all="ignore"):
        places = np.nan_to_num(DIGITS - 1 - np.floor(np.log10(np.abs(numbers))), posinf=0, neginf=0)
        scale = 10.0 ** places.clip(0, 22)
        short = np.round(numbers * scale) / scale
    return pd.Series(short, dtype=object).where(np.isfinite(short), None).tolist()


def colour_of(model: str, models: Sequence[str]) -> str:
    fixed = {"best": ACCENT, "baseline": GREY, "null": GREY}
    return fixed.get(model) or SERIES[[name for name in models if name not in fixed].index(model) % len(SERIES)]


def line(
    name: str, x: Iterable[Any], y: Iterable[Any], colour: str = ACCENT, dots: bool = False, **style: Any
) -> Trace:
    """A line without a name is a guide: it has no place in the legend, and no hover label."""
    across = values(x)
    return {
        "type": "scatter",
        "mode": "lines+markers" if dots or len(across) == 1 else "lines",
        "name": "<br>".join(map(literal, wrap(name, LEGEND_WIDTH))),
        "x": across,
        "y": values(y),
        "line": {"color": colour, "width": 2} | style,
        "marker": {"size": 6},
    } | ({} if name else {"showlegend": False, "hoverinfo": "skip"})


def band(name: str, x: Iterable[Any], low: Iterable[Any], high: Iterable[Any]) -> Trace:
    across = list(x)
    outline = line(name, [*across, *reversed(across)], [*low, *reversed(list(high))], PALE, width=0)
    if len(across) == 1:
        return outline | {"line": {"color": PALE, "width": 12}}
    return outline | {"fill": "toself", "fillcolor": PALE, "hoverinfo": "skip"}


def spans(name: str, rows: Sequence[tuple[str | int, Any, Any]], colour: str, width: float) -> Trace:
    """For each `(label, start, end)` a bar between two times, with a tick at each end so that an instant shows."""
    x = [point for _, start, end in rows for point in (pd.Timestamp(start), pd.Timestamp(end), None)]
    y = [point for label, _, _ in rows for point in (label, label, None)]
    ticks = {"symbol": "line-ns", "size": width * 0.7, "line": {"color": colour, "width": 3}}
    return line(name, x, y, colour, dots=True, width=width) | {"marker": ticks, "hoverinfo": "x+name"}


def axis(title: str = "", **settings: Any) -> dict[str, Any]:
    style = {"zeroline": False, "automargin": True, "fixedrange": True, "ticklabelstandoff": 5}
    return style | {"title": {"text": literal(title), "standoff": 8, "font": {"size": 12}}} | settings


def time_axis(**settings: Any) -> dict[str, Any]:
    return axis(type="date", showgrid=False, tickangle=0) | settings


def cutoff_axis(keys: Iterable[str]) -> dict[str, Any]:
    """A few cutoffs are named one by one, where a time axis would tick days or milliseconds."""
    distinct = sorted(set(keys))
    ticks = {"tickvals": distinct} if len(distinct) < 7 else {}
    return time_axis(tickformat="%b<br>%Y", hoverformat="%b %Y", **ticks)


def figure(traces: Sequence[Trace], x: Trace, y: Trace, height: int = 300, **layout: Any) -> dict[str, Any]:
    style = {
        "height": height,
        "margin": {"l": 8, "r": 14, "t": 8, "b": 8},
        "font": {"family": "system-ui, -apple-system, Segoe UI, Roboto, sans-serif", "size": 12},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "hoverlabel": {"namelength": -1, "bgcolor": "#2b3642", "font": {"color": "white"}},
        "dragmode": False,
    }
    return {"data": list(traces), "layout": style | {"xaxis": x, "yaxis": y} | layout}


def row_axis(labels: Sequence[str]) -> dict[str, Any]:
    """Rows are placed by number, so that two with the same label stay apart."""
    ticks = {"tickvals": list(range(len(labels))), "ticktext": folded(*labels)}
    return axis(range=[len(labels) - 0.5, -0.5], showgrid=False, ticks="", tickfont={"size": 11}) | ticks


def rows_height(labels: Sequence[str]) -> int:
    return 60 + len(labels) * max([26, *(20 + 14 * label.count("<br>") for label in folded(*labels))])


def share_bars(labels: Sequence[str], shares: Sequence[float]) -> dict[str, Any]:
    bars = {"type": "bar", "orientation": "h", "x": values(shares), "y": list(range(len(labels)))}
    style = {"marker": {"color": ACCENT}, "hovertemplate": "%{x:.1%}<extra></extra>", "width": 0.6}
    return figure([bars | style], axis(tickformat=".0%", tickangle=0, nticks=4), row_axis(labels), rows_height(labels))


def heatmap(table: pd.DataFrame, hover: str, x: Trace) -> dict[str, Any]:
    """A row for each label of the index, and a column for each label of the columns. A stronger colour is larger."""
    cells = {
        "type": "heatmap",
        "x": values(table.columns),
        "y": list(range(len(table))),
        "z": [values(row) for row in table.to_numpy(float)],
        "zmin": 0,
        "zmax": float(table.max(axis=None)) or 1,
        "colorscale": [[0, FAINT], [1, ACCENT]],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hovertemplate": f"%{{x}}: {hover}<extra></extra>",
    }
    labels = list(table.index)
    return figure([cells], x | {"showgrid": False}, row_axis(labels), rows_height(labels))
