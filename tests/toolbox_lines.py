"""A line of `features` for each registered technique, over the features `pay`, `age`, `team` and `note`."""

import os
from importlib.util import find_spec

from hitherto.catalog.derivations import DERIVATIONS
from hitherto.catalog.encoders import ENCODERS
from hitherto.catalog.extras import EXTRAS

ENCODER_INPUTS = {"numbers": ["pay", "age"], "categories": ["team"], "text": ["note"], "selection": "*"}
DERIVATION_INPUTS = {
    "time": "seen",
    "zone": "people.zone",
    "start": "seen",
    "end": "as_of",
    "latitude": "age",
    "longitude": "pay",
    "other latitude": "pay",
    "other longitude": "age",
    "code": "team",
    "text": "note",
    "other text": "visits.note",
}
OPTIONS = {
    "fixed_bins": {"edges": [1, 40]},
    "binarize": {"above": 1},
    "word_vectors": {"path": "vectors.txt"},
    "sentence_model": {"model": os.environ.get("HITHERTO_SENTENCE_MODEL")},
    "embedding": {"steps": 3},
    "lda": {"size": 2, "most": 4},
    "area": {"table": "teams.size", "key": "team"},
    "nearest": {"table": "teams.size"},
    **{name: {"country": "US"} for name in DERIVATIONS if name.endswith("_holiday")},
    **{name: {"table": "teams.party"} for name in DERIVATIONS if name.endswith("_date")},
}


def why_unavailable(encoder):
    extra = ENCODERS[encoder].extra
    if extra and not all(map(find_spec, EXTRAS[extra])):
        return f"the {extra} extra is not installed"
    if encoder == "sentence_model" and not OPTIONS[encoder]["model"]:
        return "set HITHERTO_SENTENCE_MODEL to a model's folder or name, such as Xenova/all-MiniLM-L6-v2"
    return None


def encoder_line(name):
    return {"encode": name, "of": ENCODER_INPUTS[ENCODERS[name].topic], **OPTIONS.get(name, {})}


def derivation_line(name):
    """It also reads `seen`, a time, and the tables `people`, `visits` and `teams`."""
    return {
        "derive": name,
        "of": [DERIVATION_INPUTS[role] for role in DERIVATIONS[name].takes],
        **OPTIONS.get(name, {}),
    }
