"""Guesses which items a question tests, from its wording and labels. A teacher confirms each guess.

An item is the mean of the vectors of its title and of the questions mapped to it, and the items nearest
by cosine are suggested. A vector holds TF-IDF weights of character n-grams and of short runs of words and
symbols. benchmarks/suggestions.py measures the result.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.formats.courses.outline import loosely

MAX_SUGGESTIONS = 3
MIN_SIMILARITY = 0.08
_TITLE_WEIGHT = 1.3
_SENTENCE_WEIGHT = 0.4
# These bound the work for one page of suggestions, however large the bank is.
_MAX_CHARACTERS = 1000
_MAX_EXAMPLES = 3000
_MAX_EMBEDDED_EXAMPLES = 500
_MAX_EMBEDDED_TITLES = 2000
_BLOCK = 256
# Thai, Japanese and Chinese put no spaces between words, so each character counts as one.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_VARIABLE = re.compile(r"(?<![^\W\d])[a-z](?![^\W\d])")

Embed = Callable[[Sequence[str]], NDArray[np.float32]]


class Wording(NamedTuple):
    text: str
    labels: Sequence[str] = ()  # its tags and categories in the LMS


Example = tuple[Wording, Sequence[str]]


class Labels:
    """Finds the items that tags and categories name: `add-fractions` names "Add fractions"."""

    def __init__(self, titles: Mapping[str, str]) -> None:
        self._items: dict[str, set[str]] = {}
        for item, title in titles.items():
            for spelling in (item, title):
                self._items.setdefault(label_key(spelling), set()).add(item)

    def items(self, labels: Iterable[str]) -> list[str]:
        """A label that fits several items names none."""
        found = (self._items.get(label_key(label), ()) for label in labels)
        return list(dict.fromkeys(item for items in found if len(items) == 1 for item in items))


def suggest(
    questions: Sequence[Wording],
    *,
    titles: Mapping[str, str],
    examples: Sequence[Example] = (),
    embed: Embed | None = None,
) -> list[dict[str, float]]:
    """For each question, the likeliest items with their similarity, best first.

    `examples` are the questions already mapped, with their items. `embed` adds a sentence model's view.
    """
    texts = [_text(question) for question in questions]
    worded = [place for place, text in enumerate(texts) if text]
    items, labels = list(titles), Labels(titles)
    found: list[dict[str, float]] = [{} for _ in questions]
    rows = _similarities([texts[place] for place in worded], titles, examples, embed) if worded else ()
    for place, row in zip(worded, rows, strict=True):
        floor, best = max(MIN_SIMILARITY, row.max() / 2), (-row).argsort(kind="stable")[:MAX_SUGGESTIONS]
        named = dict.fromkeys(labels.items(questions[place].labels), 1.0)
        found[place] = named or {items[k]: min(1.0, float(row[k])) for k in best if row[k] >= floor}
    return found


def _similarities(
    texts: Sequence[str], titles: Mapping[str, str], examples: Sequence[Example], embed: Embed | None
) -> Iterator[NDArray[np.float32]]:
    """For each text, its similarity to every item."""
    from sklearn.preprocessing import normalize

    documents, weights = _described(titles, examples, most=_MAX_EXAMPLES)
    vectors = _tf_idf(documents, texts)
    centres = normalize(weights @ vectors[: len(documents)]).T.tocsr()
    asked = vectors[len(documents) :]
    if len(titles) > _MAX_EMBEDDED_TITLES:
        embed = None
    if embed:
        documents, weights = _described(titles, examples, most=_MAX_EMBEDDED_EXAMPLES)
        meanings = normalize(weights @ embed(documents)).T
    for start in range(0, len(texts), _BLOCK):
        block = (asked[start : start + _BLOCK] @ centres).toarray()
        if embed:
            block += _SENTENCE_WEIGHT * (embed(texts[start : start + _BLOCK]) @ meanings - block)
        yield from block


def _described(titles: Mapping[str, str], examples: Sequence[Example], *, most: int) -> tuple[list[str], Any]:
    """The titles and up to `most` examples, and a sparse matrix of each text's weight for each item."""
    from scipy.sparse import csr_array

    seen: Counter[str] = Counter()
    ranked = []
    for wording, items in examples:
        if items and (text := _text(wording)):
            ranked.append((min(seen[item] for item in items), text, items))
            seen.update(items)
    # Every item's first example comes before any item's second.
    kept = sorted(ranked, key=lambda example: example[0])[:most]
    places = {item: place for place, item in enumerate(titles)}
    cells = [(_TITLE_WEIGHT, place, place) for place in places.values()]
    cells += [(1, places[item], k) for k, (*_, items) in enumerate(kept, len(titles)) for item in items]
    values, rows, columns = map(np.array, zip(*cells, strict=True))
    documents = [_text(Wording(title.replace("_", " "))) for title in titles.values()]
    return documents + [text for _, text, _ in kept], csr_array((values.astype(np.float32), (rows, columns)))


def _tf_idf(documents: Sequence[str], texts: Sequence[str]) -> Any:
    """Sparse unit vectors of `documents` and then `texts`. Only `documents` decide a feature's weight."""
    from scipy.sparse import hstack
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

    spaced = [_UNSPACED.sub(r" \g<0> ", loosely(text)) for text in (*documents, *texts)]
    # N-grams stay within a word, so each distinct word need be cut up only once.
    words = CountVectorizer(analyzer=str.split, dtype=np.float32)
    word_counts = words.fit_transform(spaced)
    characters = CountVectorizer(analyzer="char_wb", ngram_range=(2, 5), strip_accents="unicode")
    runs = CountVectorizer(token_pattern=r"[^\W\d]+|\S", ngram_range=(1, 3), preprocessor=_shape)
    counts = (
        word_counts @ characters.fit_transform(words.get_feature_names_out()),
        runs.fit_transform(spaced),
    )
    parts = [
        TfidfTransformer(sublinear_tf=True).fit(part[: len(documents)]).transform(part) for part in counts
    ]
    return hstack(parts, format="csr", dtype=np.float32) / np.sqrt(len(parts))


def _shape(text: str) -> str:
    """With every number and every one-letter variable alike, so that `3y + 2` matches `5x + 14`."""
    return _VARIABLE.sub("x", re.sub(r"\d+", "0", text))


def _text(wording: Wording) -> str:
    whole = " ".join([*map(label_key, wording.labels), wording.text])[:_MAX_CHARACTERS]
    return unicodedata.normalize("NFKC", whole).strip()


def label_key(label: str) -> str:
    return loosely(re.sub(r"(?<=\w)[-_](?=\w)", " ", label))
