import numpy as np
import pandas as pd
import pytest

from hitherto.encoders.preprocessor import Preprocessor
from hitherto.spec.features import Encoded

WORDS = ["late", "parcel", "broken", "thanks", "refund", "great", "running", "mice", "the"]


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spec")
    (folder / "vectors.txt").write_text("4 2\nlate 1 0 \nParcel 0 1 \nnull 4 4 \nnovel 5 7 \n")
    return folder


@pytest.fixture(scope="session")
def prepare(folder):
    def make(family="boosted", dense=False, **lines):
        encoded = {name: Encoded(**line) for name, line in lines.items()}
        return Preprocessor(encoded, family, dense, folder)

    return make


@pytest.fixture(scope="session")
def timed():
    def make(**columns):
        """A row a day, whose label closes two days later."""
        frame = pd.DataFrame(columns)
        as_of = pd.date_range("2020-01-01", periods=len(frame), tz="America/Chicago", unit="us")
        return frame.assign(as_of=as_of, label_known_at=as_of + pd.Timedelta(days=2))

    return make


@pytest.fixture(scope="session")
def rows(timed):
    random, count = np.random.default_rng(0), 240
    frame = timed(
        pay=random.lognormal(size=count),
        age=random.normal(40, 9, count),
        team=pd.Categorical(random.choice(list("abcd"), count)),
        note=pd.array([" ".join(random.choice(WORDS, 3)) for _ in range(count)], dtype="str"),
    )
    for name in ("pay", "team", "note"):
        frame[name] = frame[name].mask(random.random(count) < 0.1)
    return frame
