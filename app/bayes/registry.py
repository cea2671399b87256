"""The algorithms by their names in the API. A module is imported when one of its estimators is wanted."""

from importlib import import_module
from typing import Any

from app.bayes.estimator import Classifier

# Stored models name their class, so these keys must never change.
_MODULES = {
    "NB": "naive",
    "AVFWNB": "naive",
    "HNB": "hidden",
    "IWHNB": "hidden",
    "TunedIWHNB": "grading",
    "TAN": "augmented",
    "CENB": "augmented",
    "GENB": "augmented",
    "AODE": "averaged",
    "AnDE": "ande",
    "GSANB": "grouped",
    "DNBN": "dynamic",
    "SequenceDNBN": "sequence",
}

_ALGORITHMS: dict[str, tuple[str, dict[str, Any]]] = {
    "iwhnb-tuned": ("TunedIWHNB", {}),
    "iwhnb": ("IWHNB", {}),
    "hnb": ("HNB", {}),
    "nb": ("NB", {}),
    "avfwnb": ("AVFWNB", {}),
    "tan": ("TAN", {}),
    "cenb": ("CENB", {}),
    "genb": ("GENB", {}),
    "aode": ("AODE", {}),
    "a2de": ("AnDE", {"n": 2}),
    "gsanb1": ("GSANB", {"rule": 1}),
    "gsanb2": ("GSANB", {"rule": 2}),
    "gsanb3": ("GSANB", {"rule": 3}),
    "dnbn": ("SequenceDNBN", {}),
}

ALGORITHMS = tuple(_ALGORITHMS)


def estimator_class(name: str) -> type[Classifier]:
    if name not in _MODULES:
        raise ValueError(f"There is no estimator called {name!r}.")
    found: type[Classifier] = getattr(import_module(f"app.bayes.{_MODULES[name]}"), name)
    return found


def make_classifier(algorithm: str, **settings: Any) -> Classifier:
    if algorithm not in _ALGORITHMS:
        raise ValueError(f"There is no algorithm {algorithm!r}. Choose from {', '.join(ALGORITHMS)}.")
    name, defaults = _ALGORITHMS[algorithm]
    return estimator_class(name)(**defaults | settings)
