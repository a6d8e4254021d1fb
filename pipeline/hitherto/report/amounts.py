"""Amounts and changes in words."""

from hitherto.report import words


def amount(value: float) -> str:
    """Money, or whatever else `act.value` counts."""
    return f"{value:,.0f}" if abs(value) >= 1000 or not value else f"{value:.2f}"


def signed(change: float) -> str:
    return ("+" if change > 0 else "") + words.number(change)


def points(change: float) -> str:
    """A change in a chance, in percentage points."""
    size = round(100 * change, 1)
    return f"{size:+.1f} points" if size else "0.0 points"
