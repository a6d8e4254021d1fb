"""Every encoder. The spec's validation reads this file, so the modules that do the work are imported on use."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, FiniteFloat

from hitherto.lazy import Lazy
from hitherto.plugins import is_import_path
from hitherto.spec.base import OneOrMany

categories = Lazy("hitherto.encoders.categories:")
embeddings = Lazy("hitherto.encoders.embeddings:")
imported = Lazy("hitherto.encoders.imported:")
numbers = Lazy("hitherto.encoders.numbers:")
preprocessing = Lazy("sklearn.preprocessing:")
products = Lazy("hitherto.encoders.products:")
selection = Lazy("hitherto.encoders.selection:")
topics = Lazy("hitherto.encoders.topics:")
words = Lazy("hitherto.encoders.words:")

Count = Annotated[int, Field(ge=1)]
Positive = Annotated[FiniteFloat, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Width = Annotated[int, Field(ge=1, le=2**20)]
Size = Annotated[int, Field(ge=1, le=256)]

NUMBER = ("number",)
CATEGORY = ("category", "text")
TEXT = ("text", "category")
ANY = ("number", "category", "text")


@dataclass(frozen=True)
class Encoder:
    build: Callable[..., Any]
    """Makes the transformer from the options. Its docstring is the entry's line in the docs."""
    topic: str
    takes: tuple[str, ...]
    """The types of column that can be named. A pattern matches only the first, but in a selection."""
    each: bool = False
    """Each input column gets a transformer of its own."""
    timed: bool = False
    """The transformer's X also has `as_of`, and `label_known_at` when fitting."""
    sparse: bool = False
    """The transformer is given `Columns`, in which sparse inputs stay sparse, and not a frame."""
    scaled: bool = False
    """The outputs are on the scale that the user asked for, which the defaults leave alone."""
    keep: bool = False
    """The inputs reach the model too, unless the line says `keep: false`."""
    files: bool = False
    """`build` is first given the folder where relative paths start."""
    extra: str | None = None
    """The optional dependencies that it needs."""

    @property
    def matches(self) -> tuple[str, ...]:
        return self.takes if self.topic == "selection" else self.takes[:1]


ENCODERS: dict[str, Encoder] = {}


def encoder(topic: str, takes: tuple[str, ...], **traits: Any) -> Callable[[Callable], Callable]:
    """Registers a function under its own name."""

    def register(build: Callable) -> Callable:
        ENCODERS[build.__name__] = Encoder(build, topic, takes, **traits)
        return build

    return register


def is_pattern(name: str) -> bool:
    return any(sign in name for sign in "*?[")


def entry_for(name: str) -> Encoder:
    """A registered encoder, or the entry that wraps a user's transformer."""
    if not is_import_path(name):
        return ENCODERS[name]

    def transformer(folder: Path, **params: Any) -> Any:
        return imported.Imported(name, folder, params)

    return Encoder(transformer, "imported", (*ANY, "date"), sparse=True, files=True)


@encoder("numbers", NUMBER)
def impute(*, by: Literal["mean", "median", "mode", "model"] = "median", flag: bool = True) -> Any:
    """Fills missing values, with a `flag` where it did. `model` predicts each input from the others."""
    return numbers.Impute(by, flag)


@encoder("numbers", NUMBER)
def rounded(*, step: Positive = 1) -> Any:
    """The nearest multiple of `step`."""
    return numbers.Elementwise(numbers.nearest_multiple, step)


@encoder("numbers", NUMBER, scaled=True)
def binarize(*, above: FiniteFloat = 0) -> Any:
    """1 where the value is `above` a threshold, else 0."""
    return numbers.Elementwise(numbers.is_above, above)


@encoder("numbers", NUMBER, each=True)
def fixed_bins(*, edges: Annotated[OneOrMany[FiniteFloat], Field(min_length=1)]) -> Any:
    """A category for each range between the `edges`, and beyond them. A range includes its lower edge."""
    return numbers.Bins(edges=edges)


@encoder("numbers", NUMBER, each=True)
def quantile_bins(*, bins: Annotated[int, Field(ge=2, le=1000)] = 10) -> Any:
    """A category for each of `bins` ranges that hold about as many training rows."""
    return numbers.Bins(bins=bins)


@encoder("numbers", NUMBER)
def log(*, unit: Positive = 1) -> Any:
    """ln(1 + x / `unit`), mirrored for negative values."""
    return numbers.Elementwise(numbers.signed_log, unit)


@encoder("numbers", NUMBER, scaled=True)
def min_max() -> Any:
    """Maps the training rows' range to 0 to 1."""
    return numbers.Scaled(preprocessing.MinMaxScaler())


@encoder("numbers", NUMBER, scaled=True)
def standardize() -> Any:
    """Subtracts the training rows' mean, and divides by their standard deviation."""
    return numbers.Scaled(preprocessing.StandardScaler())


@encoder("numbers", NUMBER, scaled=True, sparse=True)
def normalize_rows(*, norm: Literal["l1", "l2", "max"] = "l2") -> Any:
    """Divides each row's inputs by their norm. With `l1`, counts become shares. Missing counts as 0."""
    return numbers.NormalizeRows(norm)


@encoder("numbers", NUMBER, keep=True)
def polynomial(*, degree: Annotated[int, Field(ge=2, le=5)] = 2) -> Any:
    """Every product of 2 to `degree` inputs, powers included."""
    return products.Polynomial(degree)


@encoder("numbers", ("number", "category"), keep=True)
def interactions(*, times: OneOrMany[str] | None = None) -> Any:
    """Each pair of inputs, or each input `times` each of another group. Categories are crossed, or split a number."""
    return products.Interactions(times)


@encoder("categories", CATEGORY, each=True)
def pool_rare(*, min_rows: Count = 1, min_share: Share = 0.01) -> Any:
    """Rare and unseen values become `(other)`."""
    return categories.PoolRare(min_rows, min_share)


@encoder("categories", CATEGORY, each=True)
def one_hot(*, most: Width = 1000, min_rows: Count = 1, drop_first: bool = False) -> Any:
    """A sparse flag for each of the commonest values. `drop_first` leaves out the commonest; unseen is all 0."""
    return categories.OneHot(most, min_rows, drop_first)


@encoder("categories", CATEGORY, each=True)
def hashing(*, buckets: Width = 4096) -> Any:
    """A sparse flag for the bucket that the value hashes to."""
    return categories.Hash(buckets)


@encoder("categories", CATEGORY, each=True, timed=True)
def counts(*, share: bool = False) -> Any:
    """How many training rows before this one's `as_of` have its value, or their `share` of all those rows."""
    return categories.Counts(share)


@encoder("categories", CATEGORY, each=True)
def count_rank() -> Any:
    """1 for the commonest value in the training rows, 2 for the next. Unseen values come last."""
    return categories.CountRank()


@encoder("categories", CATEGORY, each=True, timed=True)
def bin_count(*, smoothing: Positive = 20, relative: bool = False) -> Any:
    """The value's mean label, among those closed by the row's own `as_of`, pulled towards everyone's as if by
    `smoothing` more rows. `relative` subtracts everyone's. Classes get a column each."""
    return categories.BinCounts(smoothing, relative)


@encoder("categories", CATEGORY, extra="neural")
def embedding(*, size: Size = 4, min_rows: Count = 10, steps: Annotated[int, Field(ge=1, le=20_000)] = 300) -> Any:
    """A vector for each value, learned by a small network that predicts the label. Rare values share one."""
    return embeddings.LearnedEmbedding(size, min_rows, steps)


def _terms(
    *,
    unit: Literal["word", "character"] = "word",
    ngrams: Annotated[int, Field(ge=1, le=6)] | None = None,
    skip: Annotated[int, Field(ge=0, le=5)] = 0,
    stop_words: Literal["english"] | tuple[str, ...] = (),
    stem: str | None = None,
    lemmas: str | None = None,
) -> Any:
    return words.Terms(unit, ngrams or (1 if unit == "word" else 3), skip, stop_words, stem, lemmas)


def _bag(
    weighted: bool, *, most: Width = 5000, min_rows: Count = 2, max_share: Share = 1, **terms: Annotated[Any, _terms]
) -> Any:
    return words.BagOfWords(_terms(**terms), weighted, most, min_rows, max_share)


@encoder("text", TEXT, each=True)
def bag_of_words(**bag: Annotated[Any, _bag]) -> Any:
    """A sparse count of each term."""
    return _bag(False, **bag)


@encoder("text", TEXT, each=True)
def tfidf(**bag: Annotated[Any, _bag]) -> Any:
    """Sparse log counts, weighted up for rare terms, with each row of length 1."""
    return _bag(True, **bag)


@encoder("text", TEXT, each=True)
def hashed_words(*, buckets: Width = 4096, **terms: Annotated[Any, _terms]) -> Any:
    """Sparse counts of the terms by the bucket that they hash to, with each row of length 1."""
    return words.HashedWords(_terms(**terms), buckets)


@encoder("text", TEXT, each=True)
def lsa(*, size: Size = 20, **bag: Annotated[Any, _bag]) -> Any:
    """The main axes of `tfidf`, by latent semantic analysis."""
    return topics.LSA(_bag(True, **bag), size)


@encoder("text", TEXT, each=True)
def nmf(*, size: Size = 10, **bag: Annotated[Any, _bag]) -> Any:
    """The weight of each topic, by non-negative factorisation of `tfidf`."""
    return topics.NMF(_bag(True, **bag), size)


@encoder("text", TEXT, each=True)
def lda(*, size: Size = 10, **bag: Annotated[Any, _bag]) -> Any:
    """The share of each topic, by latent Dirichlet allocation."""
    return topics.LDA(_bag(False, **bag), size)


@encoder("text", TEXT, each=True, files=True)
def word_vectors(folder: Path, *, path: Path) -> Any:
    """The mean of the words' vectors, from a GloVe, word2vec or fastText text file."""
    return embeddings.WordVectors(folder / path)


@encoder("text", TEXT, each=True, files=True, extra="sentences")
def sentence_model(folder: Path, *, model: str) -> Any:
    """A pretrained embedding. `model` is a folder, or a Hugging Face model with ONNX weights, which is downloaded."""
    return embeddings.Sentences(folder / model if (folder / model).is_dir() else model)


@encoder("selection", ANY, sparse=True)
def drop_constant(*, max_share: Share = 1) -> Any:
    """Drops the inputs in which one value fills `max_share` of the training rows."""
    return selection.DropConstant(max_share)


@encoder("selection", NUMBER, sparse=True)
def select_variance(*, above: Annotated[float, Field(ge=0)] = 0) -> Any:
    """Keeps the inputs whose variance is `above` a threshold."""
    return selection.ByVariance(above)


@encoder("selection", NUMBER)
def drop_correlated(*, above: Share = 0.95) -> Any:
    """Drops each input whose correlation with an earlier one that stays is `above` a threshold, in either sign."""
    return selection.DropCorrelated(above)


@encoder("selection", ANY, sparse=True)
def select_correlation(*, most: Count = 20) -> Any:
    """Keeps the inputs most correlated with the label."""
    return selection.ByCorrelation(most)


@encoder("selection", ANY, sparse=True)
def select_mutual_information(*, most: Count = 20) -> Any:
    """Keeps the inputs that share most information with the label, whatever the shape of the link."""
    return selection.ByMutualInformation(most)


@encoder("selection", ANY, sparse=True)
def select_stepwise(*, most: Count = 20) -> Any:
    """Adds or drops one input at a time, while a ridge regression improves on three temporal splits."""
    return selection.Stepwise(most)


@encoder("selection", ANY, sparse=True)
def select_l1(*, strength: Annotated[float, Field(gt=0, lt=1)] = 0.05, most: Count | None = None) -> Any:
    """Keeps the inputs that a lasso uses. At a `strength` of 1 it would use none."""
    return selection.ByLasso(strength, most)


@encoder("selection", ANY, sparse=True)
def select_trees(*, most: Count = 20) -> Any:
    """Keeps the inputs that matter most to a forest of extremely randomised trees."""
    return selection.ByTrees(most)
