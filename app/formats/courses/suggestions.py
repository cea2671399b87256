"""Guesses which items a question tests, from how much their wordings share. A teacher confirms."""

import re
from collections.abc import Iterable, Mapping, Sequence

MAX_SUGGESTIONS = 3
MIN_SIMILARITY = 0.15
# Thai, Japanese and Chinese put no spaces between words, so each character counts as one.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")


def suggest(
    texts: Sequence[str], *, titles: Mapping[str, str], examples: Mapping[str, Iterable[str]]
) -> list[dict[str, float]]:
    """For each text, the closest items with their cosine similarity in character n-grams, best first."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    if not any(map(str.strip, texts)):
        return [{} for _ in texts]
    items = list(titles)
    documents = [" ".join([titles[item]] * 3 + list(examples.get(item, ()))) for item in items]
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    vectors = vectorizer.fit_transform(_UNSPACED.sub(r" \g<0> ", text) for text in (*documents, *texts))
    described = vectors[: len(items)].T.tocsr()
    found = []
    for vector in vectors[len(items) :]:
        row = (vector @ described).toarray()[0]
        floor, best = max(MIN_SIMILARITY, row.max() / 2), (-row).argsort(kind="stable")[:MAX_SUGGESTIONS]
        found.append({items[place]: float(row[place]) for place in best if row[place] >= floor})
    return found
