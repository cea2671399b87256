"""The algorithms by their names in the API."""

from typing import Any

from app.bayes.ande import AnDE
from app.bayes.augmented import CENB, GENB, TAN
from app.bayes.averaged import AODE
from app.bayes.dynamic import DNBN
from app.bayes.estimator import Classifier
from app.bayes.grading import TunedIWHNB
from app.bayes.grouped import GSANB
from app.bayes.hidden import HNB, IWHNB
from app.bayes.naive import AVFWNB, NB
from app.bayes.sequence import SequenceDNBN

_ALGORITHMS: dict[str, tuple[type[Classifier], dict[str, Any]]] = {
    "iwhnb-tuned": (TunedIWHNB, {}),
    "iwhnb": (IWHNB, {}),
    "hnb": (HNB, {}),
    "nb": (NB, {}),
    "avfwnb": (AVFWNB, {}),
    "tan": (TAN, {}),
    "cenb": (CENB, {}),
    "genb": (GENB, {}),
    "aode": (AODE, {}),
    "a2de": (AnDE, {"n": 2}),
    "gsanb1": (GSANB, {"rule": 1}),
    "gsanb2": (GSANB, {"rule": 2}),
    "gsanb3": (GSANB, {"rule": 3}),
    "dnbn": (SequenceDNBN, {}),
}

ALGORITHMS = tuple(_ALGORITHMS)
# Stored models name their class, so no class may be renamed.
ESTIMATORS = {kind.__name__: kind for kind, _ in _ALGORITHMS.values()} | {"DNBN": DNBN}


def make_classifier(algorithm: str, **settings: Any) -> Classifier:
    if algorithm not in _ALGORITHMS:
        raise ValueError(f"There is no algorithm {algorithm!r}. Choose from {', '.join(ALGORITHMS)}.")
    kind, defaults = _ALGORITHMS[algorithm]
    return kind(**defaults | settings)
