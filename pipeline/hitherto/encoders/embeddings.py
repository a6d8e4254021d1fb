"""Dense vectors for categories and texts."""

import csv
import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer

from hitherto.catalog.extras import require
from hitherto.encoders.base import Transformer
from hitherto.encoders.categories import level_counts, positions
from hitherto.encoders.columns import standard_outcomes
from hitherto.encoders.words import texts_of
from hitherto.errors import InputError
from hitherto.frames import distinct
from hitherto.text import tidy

BATCH = 256
MAX_TOKENS = 256
REMEMBERED_TEXTS = 100_000


class LearnedEmbedding(Transformer):
    """Keeps only the tables of vectors, so a saved model predicts without Keras."""

    def __init__(self, size: int, min_rows: int, steps: int) -> None:
        self.size = size
        self.min_rows = min_rows
        self.steps = steps

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        counts = {name: level_counts(X[[name]]) for name in X}
        self.levels_ = {name: rows.index[rows >= self.min_rows] for name, rows in counts.items()}
        self.names_ = [f"{name} dimension {number + 1}" for name in X for number in range(self.size)]
        self.inputs_ = [[name] for name in X for _ in range(self.size)]
        known, labels = standard_outcomes(y)
        drawn = np.random.default_rng(0).integers(len(known), size=self.steps * BATCH)
        self.tables_ = self._train([codes[known[drawn]] for codes in self._codes(X)], labels[drawn])
        return self

    def transform(self, X: pd.DataFrame) -> NDArray:
        return np.hstack([table[codes] for table, codes in zip(self.tables_, self._codes(X), strict=True)])

    def _codes(self, X: pd.DataFrame) -> list[NDArray]:
        return [positions(X[[name]], levels) + 1 for name, levels in self.levels_.items()]

    def _train(self, codes: list[NDArray], labels: NDArray) -> list[NDArray]:
        os.environ.setdefault("KERAS_BACKEND", "jax")
        keras = require("keras")
        layers, starts = keras.layers, keras.initializers
        inputs = [keras.Input((), dtype="int32") for _ in codes]
        # Starting from 0, a vector moves only as far as its value's labels push it.
        tables = [layers.Embedding(len(levels) + 1, self.size, "zeros") for levels in self.levels_.values()]
        joined = keras.ops.concatenate([table(given) for table, given in zip(tables, inputs, strict=True)], axis=1)
        hidden = layers.Dense(32, "tanh", kernel_initializer=starts.HeNormal(0))(joined)
        network = keras.Model(inputs, layers.Dense(labels.shape[1], kernel_initializer=starts.HeNormal(1))(hidden))
        network.compile(keras.optimizers.AdamW(0.01, weight_decay=0.1), "mse")
        network.fit(codes, labels, batch_size=BATCH, shuffle=False, verbose=0)
        return [table.get_weights()[0] for table in tables]


class WordVectors(Transformer):
    """The file is read on use and not saved with the model, so that words new since training get their vectors too."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.names_ = [f"{X.columns[0]} dimension {number + 1}" for number in range(self._read()[1].shape[1])]
        return self

    def transform(self, X: pd.DataFrame) -> NDArray:
        (words, vectors), (codes, texts) = self._read(), texts_of(X)
        counts = CountVectorizer(analyzer=str.split, vocabulary=words, dtype=np.float32).transform(texts)
        known = np.asarray(counts.sum(axis=1))
        return (counts @ vectors / np.where(known > 0, known, np.nan))[codes]

    def _read(self) -> tuple[dict[str, int], NDArray]:
        try:
            return _read_vectors(self.path, self.path.stat().st_mtime_ns)
        except (OSError, ValueError) as error:
            raise InputError(
                f'cannot read word vectors from "{self.path}": {error}. Each line must be a word and its numbers.'
            ) from error


@lru_cache(maxsize=2)
def _read_vectors(path: Path, modified: int) -> tuple[dict[str, int], NDArray]:
    layout: dict[str, Any] = {"sep": " ", "header": None, "quoting": csv.QUOTE_NONE, "keep_default_na": False}
    first = pd.read_csv(path, nrows=1, dtype="str", **layout).iloc[0]
    # word2vec and fastText files start with the number of words and of dimensions.
    has_header = len(first) == 2 and first.str.isdigit().all()
    lines = pd.read_csv(path, skiprows=int(has_header), dtype={0: "str"}, na_values=[""], **layout)
    words = tidy(lines.pop(0)).dropna().drop_duplicates()
    vectors = lines.dropna(axis=1, how="all").to_numpy(np.float32)[words.index]
    return {word: at for at, word in enumerate(words)}, vectors


class Sentences(Transformer):
    def __init__(self, model: str | Path) -> None:
        self.model = model

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        size = len(_sentence_model(self.model)("size"))
        self.names_ = [f"{X.columns[0]} dimension {number + 1}" for number in range(size)]
        return self

    def transform(self, X: pd.DataFrame) -> NDArray:
        codes, texts = distinct(X.iloc[:, 0])
        missing = np.full(len(self.names_), np.nan, np.float32)
        return np.array([*map(_sentence_model(self.model), texts), missing])[codes]


@lru_cache(maxsize=2)
def _sentence_model(model: str | Path) -> Callable[[str], NDArray]:
    """Embeds one text at a time: padding it to a batch would let its neighbours change its last digits."""
    runtime, tokenizers = require("onnxruntime"), require("tokenizers")
    tokenizer = tokenizers.Tokenizer.from_file(_model_file(model, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    runtime.disable_telemetry_events()
    # One short text is too little work to share, and idle threads would spin.
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    session = runtime.InferenceSession(_model_file(model, "onnx/model.onnx"), options, ["CPUExecutionProvider"])
    wanted = [given.name for given in session.get_inputs()]

    @lru_cache(maxsize=REMEMBERED_TEXTS)
    def embed(text: str) -> NDArray:
        ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = session.run(None, {name: feed[name] for name in wanted})[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)

    return embed


def _model_file(model: str | Path, name: str) -> str:
    if isinstance(model, Path):
        if not (model / name).is_file():
            raise InputError(f'the folder "{model}" has no {name}. Export the model to ONNX there.')
        return str(model / name)
    hub = require("huggingface_hub")
    try:
        cached = hub.try_to_load_from_cache(model, name)
        return cached if isinstance(cached, str) else hub.hf_hub_download(model, name)
    except (OSError, ValueError, hub.errors.EntryNotFoundError) as error:
        raise InputError(
            f'cannot get {name} of the model "{model}" ({type(error).__name__}). Name a folder that has it, or a '
            "Hugging Face model with ONNX weights, such as Xenova/all-MiniLM-L6-v2."
        ) from error
