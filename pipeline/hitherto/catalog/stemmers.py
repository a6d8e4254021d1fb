"""Stems and lemmas, from the `text` extra."""

from collections.abc import Callable
from functools import cache

from hitherto.catalog.extras import require
from hitherto.errors import InputError, suggest


def stemmer_for(method: str, language: str) -> Callable[[str], str]:
    """The function from a word to its `stem`, or to its entry among the `lemmas`."""
    if method == "stem":
        snowball = require("snowballstemmer")
        if language not in snowball.algorithms():
            raise InputError(f'there is no stemmer for "{language}". {suggest(language, snowball.algorithms())}')
        return cache(snowball.stemmer(language).stemWord)
    simplemma = require("simplemma")
    languages = require("simplemma.strategies.dictionaries.dictionary_factory").SUPPORTED_LANGUAGES
    if language not in languages:
        raise InputError(f'there are no lemmas for "{language}". Choose from: {", ".join(sorted(languages))}.')
    return cache(lambda word: simplemma.lemmatize(word, lang=language).lower())
