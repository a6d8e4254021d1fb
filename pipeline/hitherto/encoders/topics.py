"""Topics of a text column. They are learned from a sample of its distinct texts, and named by their main terms."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn import decomposition
from sklearn.exceptions import ConvergenceWarning

from hitherto.encoders.base import Transformer
from hitherto.encoders.columns import main_axes, spread_evenly
from hitherto.encoders.words import BagOfWords, texts_of

TOPIC_TEXTS = 10_000
NMF_ROUNDS = 30


class Topics(Transformer):
    def __init__(self, bag: BagOfWords, size: int) -> None:
        self.bag = bag
        self.size = size

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        terms = np.array(self.bag.fit(X).vocabulary_, dtype=object)
        texts = texts_of(X)[1]
        sample = self.bag.vectors([texts[at] for at in spread_evenly(len(texts), TOPIC_TEXTS)]).astype(float)
        self.topics_ = self._learn(sample, min(self.size, *sample.shape)) if sample.nnz else np.zeros((0, len(terms)))
        self.names_ = [
            f"{X.columns[0]} topic {number} ({', '.join(terms[np.argsort(-np.abs(topic), kind='stable')[:3]])})"
            for number, topic in enumerate(self.topics_, start=1)
        ]
        return self

    def transform(self, X: pd.DataFrame) -> NDArray:
        if not self.names_:
            return np.zeros((len(X), 0))
        codes, texts = texts_of(X)
        return self._weigh(self.bag.vectors(texts).astype(float))[codes]

    def _learn(self, sample: sparse.csr_matrix, size: int) -> NDArray:
        """A row of term weights for each topic."""
        raise NotImplementedError

    def _weigh(self, vectors: sparse.csr_matrix) -> NDArray:
        raise NotImplementedError


class LSA(Topics):
    def _learn(self, sample: sparse.csr_matrix, size: int) -> NDArray:
        return main_axes(sample, size).T

    def _weigh(self, vectors: sparse.csr_matrix) -> NDArray:
        return vectors @ self.topics_.T


class NMF(Topics):
    def _learn(self, sample: sparse.csr_matrix, size: int) -> NDArray:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return decomposition.NMF(size, init="nndsvda", max_iter=100, random_state=0).fit(sample).components_

    def _weigh(self, vectors: sparse.csr_matrix) -> NDArray:
        # scikit-learn's transform stops when the whole batch has converged, so a row would depend on its neighbours.
        pull, overlap = vectors @ self.topics_.T, self.topics_ @ self.topics_.T
        weights = np.ones_like(pull)
        for _ in range(NMF_ROUNDS):
            weights *= pull / (weights @ overlap + 1e-12)
        return weights


class LDA(Topics):
    def _learn(self, sample: sparse.csr_matrix, size: int) -> NDArray:
        self.model_ = decomposition.LatentDirichletAllocation(size, max_doc_update_iter=30, random_state=0)
        return self.model_.fit(sample).components_

    def _weigh(self, vectors: sparse.csr_matrix) -> NDArray:
        return self.model_.transform(vectors)
