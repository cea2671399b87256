"""Guesses which items a question tests, from the words it shares with them. A teacher confirms."""

import heapq
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

MAX_SUGGESTIONS = 3
MIN_SIMILARITY = 0.15

# Cutting words short stands in for a stemmer in any language: "multiply" meets "multiplication".
_STEM_LETTERS = 6
_ENGLISH_ENDING = re.compile(r"(?<=\w{3})(itions?|ing|ed|es|e|(?<!s)s)$")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|([^\W\d_{_UNSPACED}]{{2,}})")
_FILLER = frozenset(
    re.findall(
        r"\w+",
        "an and are as at be by can do does following for from has have how in is it its of on or that the "
        "these this to was what when which why with you your",
    )
)
# A word in more items than this says little, and following it up would make the work quadratic.
_MAX_ITEMS_PER_WORD = 200


class Suggestion(NamedTuple):
    item: str
    similarity: float


class Suggester:
    """Cosine similarity of TF-IDF vectors.

    An item is described twice, by its own name and by the questions already mapped to it, and the better
    match counts: in one vector, many questions would drown the name.
    """

    def __init__(self, *, names: Mapping[str, str], examples: Mapping[str, Iterable[str]]) -> None:
        self._items = [*names, *examples]
        documents = [_terms(name) for name in names.values()]
        documents += [_terms(" ".join(texts)) for texts in examples.values()]
        spread = Counter(term for document in documents for term in document)
        self._weights = {term: math.log(1 + len(documents) / count) for term, count in spread.items()}
        self._index: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for position, document in enumerate(documents):
            for term, weight in self._unit_vector(document).items():
                if spread[term] <= _MAX_ITEMS_PER_WORD:
                    self._index[term].append((position, weight))

    def suggest(self, text: str) -> list[Suggestion]:
        """Best first. Empty when no item shares enough words."""
        products: dict[int, float] = defaultdict(float)
        for term, weight in self._unit_vector(_terms(text)).items():
            for position, item_weight in self._index.get(term, ()):
                products[position] += weight * item_weight
        best: dict[str, float] = {}
        for position in heapq.nlargest(2 * MAX_SUGGESTIONS, sorted(products), key=products.__getitem__):
            best.setdefault(self._items[position], products[position])
        floor = max(MIN_SIMILARITY, max(best.values(), default=0) / 2)
        return [Suggestion(item, value) for item, value in best.items() if value >= floor][:MAX_SUGGESTIONS]

    def _unit_vector(self, terms: Counter[str]) -> dict[str, float]:
        vector = {term: (1 + math.log(count)) * self._weights.get(term, 1.0) for term, count in terms.items()}
        length = math.hypot(*vector.values())
        return {term: weight / length for term, weight in vector.items()}


def _terms(text: str) -> Counter[str]:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    terms: Counter[str] = Counter()
    for unspaced, word in _WORD.findall(plain):
        if unspaced:
            terms.update(unspaced[start : start + 2] for start in range(max(1, len(unspaced) - 1)))
        elif word not in _FILLER:
            terms[_ENGLISH_ENDING.sub("", word)[:_STEM_LETTERS]] += 1
    return terms
