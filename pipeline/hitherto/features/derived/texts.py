"""Measures of a text, and of how alike two are. Each distinct text, or pair of texts, is measured once."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Hamming, Levenshtein
from scipy import sparse

from hitherto.frames import distinct
from hitherto.text import tidy


def each(text: pd.Series, measure: Callable[[pd.Series], Any]) -> Any:
    codes, values = distinct(text)
    measured = pd.Series(measure(pd.Series(values)))
    return (measured.astype(float) if measured.dtype.kind == "i" else measured).array.take(codes, allow_fill=True)


def _count(texts: pd.Series, pattern: str) -> NDArray:
    return np.asarray(pc.count_substring_regex(pa.array(texts), pattern), dtype=float)


def count_words(tidied: pd.Series) -> NDArray:
    return np.asarray(pc.count_substring(pa.array(tidied), " "), dtype=float) + (tidied != "").to_numpy()


def grade(texts: pd.Series) -> NDArray:
    tidied = tidy(texts)
    words = count_words(tidied)
    words[words == 0] = np.nan
    sentences = np.maximum(_count(texts, r"[^.!?\s]\s*(?:[.!?]+(?:\s|$)|$)"), 1)
    silent = _count(tidied, r"[aeiouy](?:[^aeiouy ]*[^aeiouyl ]|l)e(?: |$)")
    syllables = np.maximum(_count(tidied, r"[aeiouy]+") - silent, words)
    return 0.39 * words / sentences + 11.8 * syllables / words - 15.59


def compare(pair: Sequence[pd.Series], to: str | None, measure: Callable[[pd.Series, pd.Series], NDArray]) -> NDArray:
    """From 0 to 1, between the cleaned texts. It is missing where either has no words."""
    left, left_texts = distinct(pair[0])
    right, right_texts = distinct(pair[1]) if to is None else (np.zeros_like(left), pd.Index([to]))
    width = len(right_texts) + 1
    codes, pairs = pd.factorize((left + 1) * width + right + 1)
    a, b = (
        tidy(pd.Series(texts.insert(0, ""))).take(at).reset_index(drop=True)
        for texts, at in ((left_texts, pairs // width), (right_texts, pairs % width))
    )
    worded = ((a != "") & (b != "")).to_numpy()
    values = np.full(len(pairs), np.nan)
    if worded.any():
        values[worded] = measure(a[worded], b[worded])
    return values[codes]


def _pairwise(a: pd.Series, b: pd.Series, scorer: Callable) -> NDArray:
    return process.cpdist(a.tolist(), b.tolist(), scorer=scorer, dtype=np.float64)


def token_set(a: pd.Series, b: pd.Series) -> NDArray:
    return _pairwise(a, b, fuzz.token_set_ratio) / 100


def hamming(a: pd.Series, b: pd.Series) -> NDArray:
    return _pairwise(a, b, Hamming.normalized_similarity)


def levenshtein(a: pd.Series, b: pd.Series) -> NDArray:
    return _pairwise(a, b, Levenshtein.normalized_similarity)


def _word_counts(a: pd.Series, b: pd.Series) -> tuple[sparse.csr_array, sparse.csr_array]:
    lists = pc.split_pattern(pa.array(pd.concat([a, b])), " ")
    words, vocabulary = pd.factorize(pd.array(pc.list_flatten(lists), dtype="str"))
    starts = np.append(0, np.cumsum(pc.list_value_length(lists)))
    counts = sparse.csr_array((np.ones(len(words)), words, starts), shape=(len(lists), len(vocabulary)))
    counts.sum_duplicates()
    return counts[: len(a)], counts[len(a) :]


def jaccard(a: pd.Series, b: pd.Series) -> NDArray:
    left, right = (counts.sign() for counts in _word_counts(a, b))
    both = (left * right).sum(axis=1)
    return both / (left.sum(axis=1) + right.sum(axis=1) - both)


def cosine(a: pd.Series, b: pd.Series) -> NDArray:
    left, right = _word_counts(a, b)
    return (left * right).sum(axis=1) / np.sqrt((left * left).sum(axis=1) * (right * right).sum(axis=1))
