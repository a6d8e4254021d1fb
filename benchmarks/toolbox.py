"""Times each encoder (fit and transform) and each derivation on synthetic rows, in CPU seconds.

    python benchmarks/toolbox.py [--rows 1000000] [--distinct 100000] [--sentence-model NAME] [TECHNIQUE ...]

Numbers are 10 columns, a tenth missing. The category and the 12-word texts have `--distinct` values each, but the
sentence model gets a hundredth of the texts. Times are all different.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import hitherto
from hitherto.catalog.derivations import DERIVATIONS
from hitherto.catalog.encoders import ENCODERS
from hitherto.encoders.preprocessor import Preprocessor
from hitherto.errors import InputError
from hitherto.features.derived import derive
from hitherto.spec.features import Derived, Encoded

NUMBERS = [f"x{number}" for number in range(10)]
INPUTS = {"numbers": NUMBERS, "categories": ["code"], "text": ["text"], "selection": [*NUMBERS, "code"]}
VARIANTS: dict[str, list[dict[str, Any]]] = {
    "impute": [{"by": by} for by in ("mean", "median", "mode", "model")],
    "fixed_bins": [{"edges": [0.5, 1, 2]}],
    "tfidf": [{}, {"ngrams": 2, "skip": 1}, {"unit": "character"}, {"stem": "english"}, {"lemmas": "en"}],
    "word_vectors": [{"path": "vectors.txt"}],
    "area": [{"table": "areas.income", "key": "code"}],
    "nearest": [{"table": "areas.income"}],
    **{name: [{"country": "US"}] for name in DERIVATIONS if name.endswith("holiday")},
    **{name: [{"dates": ["2021-11-26", "2022-11-25"]}] for name in DERIVATIONS if name.endswith("date")},
}
SPEC = {
    "name": "toolbox",
    "entity": "id",
    "tables": {
        "events": {"time": "day", "columns": {"id": "id", "day": "date"}},
        "areas": {"static": True, "columns": {"code": "id", "income": "number", "lat": "number", "lon": "number"}},
    },
    "predict": {"kind": "window", "of": "events", "horizon": "1mo"},
}


def make_rows(count: int, distinct: int, words: np.ndarray, random: np.random.Generator) -> pd.DataFrame:
    frequencies = 1 / np.arange(1, len(words) + 1)
    drawn = random.choice(words, (distinct, 12), p=frequencies / frequencies.sum())
    texts = pd.array([" ".join(row) for row in drawn], dtype="str")
    as_of = pd.to_datetime(np.sort(random.integers(1.58e15, 1.7e15, count)), unit="us", utc=True)
    picked = random.integers(distinct, size=count)
    rows = pd.DataFrame(random.lognormal(size=(count, 10)), columns=NUMBERS).mask(random.random((count, 10)) < 0.1)
    return rows.assign(
        code=pd.Categorical(random.integers(distinct, size=count).astype(str)),
        text=texts[picked],
        other_text=texts[(picked + 1) % distinct],
        few_texts=texts[picked // 100],
        zone=pd.Categorical(random.choice(["Europe/Paris", "America/Chicago", "Asia/Tokyo"], count)),
        latitude=random.uniform(30, 45, count),
        longitude=random.uniform(-120, -75, count),
        as_of=as_of,
        label_known_at=as_of + pd.Timedelta(days=30),
    )


def report(name: str, options: dict[str, Any], work: Callable[[int], Any], rows: int) -> None:
    title = " ".join([name, *(f"{option}={value}" for option, value in options.items())])
    try:
        work(200)  # Imports are not timed.
    except InputError as error:
        print(f"| {title} | not run: {error} |")
        return
    start = time.process_time()
    work(rows)
    print(f"| {title} | {time.process_time() - start:.2f} |", flush=True)


def main(arguments: argparse.Namespace, folder: Path) -> None:
    random = np.random.default_rng(0)
    words = np.unique(["".join(random.choice(list("aeioubcdlmnrst"), 6)) for _ in range(20_000)])
    pd.DataFrame(random.normal(size=(len(words), 50)), words).to_csv(folder / "vectors.txt", sep=" ", header=False)
    rows = make_rows(arguments.rows, arguments.distinct, words, random)
    labels = (rows["x0"] > random.lognormal(size=len(rows))).to_numpy(float)
    areas = rows[["code", "x0", "latitude", "longitude"]].drop_duplicates("code")
    tables = {"areas": areas.set_axis(["code", "income", "lat", "lon"], axis=1)}
    tables["events"] = pd.DataFrame({"id": ["a"], "day": ["2020-01-01"]})
    history = hitherto.load(SPEC | {"folder": folder}, tables).history
    variants = VARIANTS | {"sentence_model": [{"model": name} for name in arguments.sentence_model]}

    def encode(line: dict[str, Encoded], columns: list[str], family: Any, count: int) -> None:
        X = rows[[*columns, "as_of", "label_known_at"]][:count]
        Preprocessor(line, family, False, history.spec.folder).fit_transform(X, labels[:count])

    def compute(line: Derived, count: int) -> None:
        derive(line, [rows[name][:count] for name in line.of], history)

    jobs: list[tuple[str, dict[str, Any], Callable[[int], Any]]] = [
        ("defaults", {"family": family, "of": topic}, partial(encode, {}, INPUTS[topic], family))
        for topic in ("numbers", "categories", "text")
        for family in ("linear", "boosted")
    ]
    for name, encoder in ENCODERS.items():
        columns = ["few_texts"] if name == "sentence_model" else INPUTS[encoder.topic]
        for options in variants.get(name, [{}]):
            jobs.append((name, options, partial(encode, {name: Encoded(encode=name, **options)}, columns, "linear")))
    roles = {"time": "as_of", "start": "as_of", "end": "label_known_at", "other text": "other_text"}
    roles |= {"other latitude": "x0", "other longitude": "x1"}
    for name, derivation in DERIVATIONS.items():
        inputs = [roles.get(role, role) for role in derivation.takes]
        for options in variants.get(name, [{}]):
            jobs.append((name, options, partial(compute, Derived(derive=name, of=inputs, **options))))

    print("| technique | CPU seconds |\n|---|---|")
    for name, options, work in jobs:
        if not arguments.techniques or name in arguments.techniques:
            report(name, options, work, len(rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("techniques", nargs="*")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--distinct", type=int, default=100_000)
    parser.add_argument("--sentence-model", action="append", default=[], help="a folder, or a model to download")
    with tempfile.TemporaryDirectory() as temporary:
        main(parser.parse_args(), Path(temporary))
