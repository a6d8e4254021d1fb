"""Text to terms, and terms to counts. Each distinct text is read once, however many rows have it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, HashingVectorizer
from sklearn.preprocessing import normalize

from hitherto.catalog.stemmers import stemmer_for
from hitherto.encoders.base import Transformer
from hitherto.encoders.columns import spread_evenly
from hitherto.frames import distinct
from hitherto.text import tidy

VOCABULARY_TEXTS = 50_000


@dataclass(frozen=True)
class Terms:
    """How a text is cut up."""

    unit: str = "word"
    ngrams: int = 1
    skip: int = 0
    stop_words: str | tuple[str, ...] = ()
    stem: str | None = None
    lemmas: str | None = None

    def analyzer(self) -> Callable[[str], list[str]]:
        stop = ENGLISH_STOP_WORDS if self.stop_words == "english" else set(tidy(pd.Series(self.stop_words)))
        root = self._root()

        def analyze(text: str) -> list[str]:
            words = [word for word in text.split() if word not in stop] if stop else text.split()
            if root:
                words = list(map(root, words))
            if self.unit == "character":
                line, sizes = f" {' '.join(words)} ", range(min(2, self.ngrams), self.ngrams + 1)
                return [line[at : at + n] for n in sizes for at in range(len(line) - n + 1)] if words else []
            terms = list(words)
            for n in range(2, self.ngrams + 1):
                terms += map(" ".join, zip(*(words[at:] for at in range(n)), strict=False))
            for gap in range(2, self.skip + 2):
                terms += map(" _ ".join, zip(words, words[gap:], strict=False))
            return terms

        return analyze

    def _root(self) -> Callable[[str], str] | None:
        if self.lemmas:
            return stemmer_for("lemmas", self.lemmas)
        return stemmer_for("stem", self.stem) if self.stem else None


def texts_of(X: pd.DataFrame) -> tuple[NDArray[np.intp], list[str]]:
    """Each row's position among the distinct tidied texts. The last is the empty text, for missing values."""
    codes, values = distinct(X.iloc[:, 0])
    return np.where(codes < 0, len(values), codes), [*tidy(pd.Series(values)).tolist(), ""]


class BagOfWords(Transformer):
    """Rare and common terms, and inverse frequencies, count rows: a text that many rows share counts many times."""

    def __init__(self, terms: Terms, weighted: bool, most: int, min_rows: int = 2, max_share: float = 1.0) -> None:
        self.terms = terms
        self.weighted = weighted
        self.most = most
        self.min_rows = min_rows
        self.max_share = max_share

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        codes, texts = texts_of(X)
        sample = spread_evenly(len(texts), VOCABULARY_TEXTS)
        copies = np.bincount(codes, minlength=len(texts))[sample]
        analyze = self.terms.analyzer()
        # The empty term keeps the vocabulary from being empty, which scikit-learn refuses.
        vectorizer = CountVectorizer(analyzer=lambda text: [*analyze(text), ""], binary=True)
        has_term = vectorizer.fit_transform([texts[at] for at in sample])
        rows = pd.Series(has_term.T @ copies, vectorizer.get_feature_names_out()).drop("")
        rows = rows[(rows >= self.min_rows) & (rows <= self.max_share * copies.sum())]
        rows = rows.sort_values(ascending=False, kind="stable")[: self.most]
        self.vocabulary_ = rows.index.tolist()
        self.weights_ = (np.log((1 + copies.sum()) / (1 + rows.to_numpy())) + 1).astype(np.float32)
        self.names_ = [f'{X.columns[0]} has "{term}"' for term in self.vocabulary_]
        return self

    def vectors(self, texts: list[str]) -> sparse.csr_matrix:
        if not self.vocabulary_:
            return sparse.csr_matrix((len(texts), 0), dtype=np.float32)
        vectorizer = CountVectorizer(analyzer=self.terms.analyzer(), vocabulary=self.vocabulary_, dtype=np.float32)
        counts = vectorizer.transform(texts)
        if not self.weighted:
            return counts
        counts.data = (1 + np.log(counts.data)) * self.weights_[counts.indices]
        return normalize(counts, copy=False)

    def transform(self, X: pd.DataFrame) -> sparse.csr_matrix:
        codes, texts = texts_of(X)
        return self.vectors(texts)[codes]


class HashedWords(Transformer):
    def __init__(self, terms: Terms, buckets: int) -> None:
        self.terms = terms
        self.buckets = buckets

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.names_ = [f"{X.columns[0]} bucket {number}" for number in range(self.buckets)]
        return self

    def transform(self, X: pd.DataFrame) -> sparse.csr_matrix:
        codes, texts = texts_of(X)
        hasher = HashingVectorizer(analyzer=self.terms.analyzer(), n_features=self.buckets, dtype=np.float32)
        return hasher.transform(texts)[codes]
