"""What the commands print. Users' text is never read as Rich markup."""

from typing import TYPE_CHECKING

from rich.console import Console
from rich.prompt import Prompt
from rich.text import Text

from hitherto.sources import redact

if TYPE_CHECKING:
    import pandas as pd

FIRST_ROWS = 20

console = Console(highlight=False, markup=False, emoji=False)
errors = Console(highlight=False, markup=False, emoji=False, stderr=True)


def say(message: str, style: str = "") -> None:
    """Long lines are left to the terminal to wrap, so that a path or a command can be copied."""
    console.print(Text(message, style), soft_wrap=True)


def show_error(message: str) -> None:
    errors.print(Text.assemble(("Error: ", "bold red"), redact(message)), soft_wrap=True)


def ask(question: str, choices: list[str], default: str) -> str:
    return Prompt.ask(Text(question), choices=choices or None, default=default, console=console)


def show_first_rows(frame: "pd.DataFrame") -> None:
    from hitherto.report.terminal import table

    rows = frame.head(FIRST_ROWS).itertuples(index=False)
    cells = ([f"{value:,.3f}" if isinstance(value, float) else str(value) for value in row] for row in rows)
    console.print(table(list(frame.columns), cells))
    if len(frame) > FIRST_ROWS:
        say(f"The first {FIRST_ROWS} of {len(frame):,} rows. For all of them as CSV, add: > predictions.csv")
