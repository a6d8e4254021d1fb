"""Seeded, synthetic databases, each with a YAML file that runs. A demo is a module with `tables` and a YAML file."""

from contextlib import closing
from importlib import import_module, resources
from pathlib import Path
from tempfile import TemporaryDirectory

from hitherto.errors import InputError, suggest

DEMOS = {
    "retention": "Who will quit within three months?",
    "collections": "Which open invoices will still be unpaid in two weeks?",
    "inspections": "What will each restaurant inspection score?",
    "sales": "How much will each store sell on each of the next 14 days?",
    "machines": "How many days until each machine fails?",
}
DEFAULT_DEMO = "retention"
SEED = 7


def write_demo(name: str, folder: str | Path, scale: float = 1.0) -> Path:
    """Writes `<name>.db` and `<name>.yaml` into `folder`, and returns the YAML file's path.

    No file is ever overwritten. Those of an earlier call are kept, with any edits, and anyone else's are refused.
    """
    if name not in DEMOS:
        raise InputError(f'there is no demo "{name}". {suggest(name, DEMOS)}')
    database, spec = Path(folder) / f"{name}.db", Path(folder) / f"{name}.yaml"
    text = resources.files(__name__).joinpath(spec.name).read_bytes()
    notice = f"Synthetic data, made by Hitherto's {name} demo at scale {scale:g}."
    try:
        for path, mark in ((spec, text.splitlines()[0]), (database, notice.encode())):
            if path.exists() and not _opens_with(path, mark):
                raise InputError(f"{path} exists and is not this demo's. Move it, or choose another folder.")
        database.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=database.parent) as scratch:
            draft = Path(scratch) / "draft"
            if not database.exists():
                _write_database(draft, name, scale, notice)
                draft.rename(database)
            if not spec.exists():
                draft.write_bytes(text)
                draft.rename(spec)
    except OSError as error:
        raise InputError(f"cannot write the demo into {folder}: {error.strerror}. Choose another folder.") from None
    return spec


def _opens_with(path: Path, mark: bytes) -> bool:
    with path.open("rb") as file:
        return mark in file.read(16_384)


def _write_database(path: Path, name: str, scale: float, notice: str) -> None:
    import sqlite3

    import numpy as np

    tables = import_module(f"{__name__}.{name}").tables(np.random.default_rng(SEED), scale)
    with closing(sqlite3.connect(path)) as connection:
        # Written first, so that the notice is in the file's first pages.
        connection.execute("CREATE TABLE about (notice TEXT)")
        connection.execute("INSERT INTO about VALUES (?)", [notice])
        for table, frame in tables.items():
            dates = {column: frame[column].dt.strftime("%Y-%m-%d") for column in frame.select_dtypes("datetime")}
            frame.assign(**dates).to_sql(table, connection, index=False)
        connection.commit()
