"""Naive Bayes, plain and with weighted rows."""

from dataclasses import replace

from app.bayes.counting import Sample, frequency_weights
from app.bayes.estimator import State
from app.bayes.factors import Factor, FactorClassifier


class NB(FactorClassifier):
    """Naive Bayes with add-one smoothing, as in Weka.

    >>> model = NB().fit([["sun"], ["sun"], ["rain"]], ["walk", "walk", "read"])
    >>> model.predict([["sun"], ["rain"]]).tolist()
    ['walk', 'read']
    """

    def _structure(self, sample: Sample) -> list[Factor]:
        return [Factor((i,)) for i in range(len(sample.sizes))]


class AVFWNB(NB):
    """Attribute value frequency weighted naive Bayes: rows with common values count for more."""

    def _count(self, sample: Sample) -> State:
        return super()._count(replace(sample, weights=frequency_weights(sample.codes, sample.sizes)))
