"""The dynamic naive Bayes network: classes form a Markov chain, and attributes hang from each class."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from app.bayes.densities import coarsen, log_densities, log_frequencies, look_up, tally
from app.bayes.estimator import Classifier, State, softmax
from app.bayes.metrics import log_losses
from app.bayes.table import Floats, Ints, Table

# Selection scores the rows after this share of the past, refitting before each time step. On long tables
# it refits at a few evenly spaced steps, and scores an even sample of the rows.
_WARM_UP = 0.3
_EVERY_STEP_UP_TO = 250
_ORIGINS = 5
_SCORED_ROWS = 10_000


class DNBN(Classifier):
    """Dynamic naive Bayes after Yu, Wang and Du, with Gaussian kernels and forward feature selection.

    Each row is one time step. The column `previous` holds the class of the step before, and the column
    `time` orders the rows (default: as given). `app.bayes.series` makes such rows from a long table.

    With `select`, attributes are added while rolling-origin accuracy on the training rows rises. The
    kernel's width is the best of `bandwidths` by the same measure: each is in standard deviations, or
    None for a class's row count to the power -1/2. Each class's density borrows `pooled_rows` rows' worth
    of all classes' values, so that one odd value cannot rule a class out.
    """

    def __init__(
        self,
        previous: str | None = None,
        time: str | None = None,
        select: bool = True,
        bandwidths: Sequence[float | None] = (None, 0.2, 0.5),
        pooled_rows: float = 1.0,
    ) -> None:
        self.previous = previous
        self.time = time
        self.select = select
        self.bandwidths = bandwidths
        self.pooled_rows = pooled_rows

    @property
    def attributes_(self) -> list[str]:
        """The attributes in use, in the order selected."""
        return [self.columns_[attribute["column"]].name for attribute in self.state_["attributes"]]

    @property
    def bandwidth_(self) -> float | None:
        bandwidth: float | None = self.state_["bandwidth"]
        return bandwidth

    def _learn(self, table: Table, labels: Ints) -> State:
        if not self.bandwidths or any(width is not None and not width > 0 for width in self.bandwidths):
            raise ValueError(f"Give at least one bandwidth, each positive or None, not {self.bandwidths!r}.")
        table.select(name for name in (self.previous, self.time) if name is not None)
        columns = [i for i, name in enumerate(table.names) if name not in (self.previous, self.time)]
        bandwidth = self.bandwidths[0]
        if self.select or len(self.bandwidths) > 1:
            columns, bandwidth = self._choose(table, labels, columns)
        return self._tally(table.values, labels, columns) | {"bandwidth": bandwidth}

    def _tally(self, values: Floats, labels: Ints, columns: list[int]) -> State:
        classes = len(self.classes_)
        attributes = []
        for i in columns:
            cells = coarsen(values[:, i]) if self.columns_[i].levels is None else values[:, i]
            points, counts = tally(cells, labels, classes)
            attributes.append({"column": i, "points": points, "counts": counts})
        origins, steps = tally(self._cells(values, self.previous), labels, classes)
        totals = np.bincount(labels, minlength=classes)
        return {"classes": totals, "origins": origins, "steps": steps, "attributes": attributes}

    def _cells(self, values: Floats, name: str | None) -> Floats:
        if name is None:
            return np.full(len(values), np.nan)
        return values[:, [column.name for column in self.columns_].index(name)]

    def _log_scores(self, values: Floats) -> Floats:
        scores = self._log_transitions(self.state_, values)
        for attribute in self.state_["attributes"]:
            scores += self._log_likelihoods(attribute, values, self.bandwidth_)
        return scores

    def _log_transitions(self, state: State, values: Floats) -> Floats:
        steps, classes = state["steps"] + 1, state["classes"] + 1
        chain = steps / steps.sum(axis=1, keepdims=True)
        previous = self._cells(values, self.previous)
        return np.log(look_up(state["origins"], chain, previous, otherwise=classes / classes.sum()))

    def _log_likelihoods(self, attribute: State, values: Floats, bandwidth: float | None) -> Floats:
        points, counts, cells = attribute["points"], attribute["counts"], values[:, attribute["column"]]
        if self.columns_[attribute["column"]].levels is None:
            return log_densities(points, counts, cells, bandwidth=bandwidth, pooled_rows=self.pooled_rows)
        return log_frequencies(points, counts, cells)

    def _choose(self, table: Table, labels: Ints, columns: list[int]) -> tuple[list[int], float | None]:
        times = np.arange(len(table)) if self.time is None else self._cells(table.values, self.time)
        order = np.argsort(times, kind="stable")
        values, labels, edges = table.values[order], labels[order], _origins(times[order])
        if len(edges) < 2 or not columns:
            return columns, self.bandwidths[0]
        stride = 1 + (len(labels) - edges[0]) // _SCORED_ROWS
        blocks = [slice(start, stop, stride) for start, stop in pairwise(edges)]
        pasts = [(self._tally(values[: b.start], labels[: b.start], columns), values[b]) for b in blocks]
        truth = np.concatenate([labels[block] for block in blocks])
        chain = np.concatenate([self._log_transitions(past, rows) for past, rows in pasts])

        # Each attribute's log likelihoods are computed once, since a subset's score is their sum.
        trials = []
        for bandwidth in self.bandwidths:
            terms = {
                column: np.concatenate(
                    [
                        self._log_likelihoods(past["attributes"][place], rows, bandwidth)
                        for past, rows in pasts
                    ]
                )
                for place, column in enumerate(columns)
            }
            chosen = _forward_selection(chain, terms, truth) if self.select else columns
            trials.append(
                (_quality(chain + sum(terms[column] for column in chosen), truth), chosen, bandwidth)
            )
        return max(trials, key=lambda trial: trial[0])[1:]


def _origins(times: Floats | Ints) -> list[int]:
    """Where the blocks of rows to predict begin and end. No block splits a time step."""
    starts = np.unique(times, return_index=True)[1][1:]
    late = starts[starts >= _WARM_UP * len(times)]
    if len(times) > _EVERY_STEP_UP_TO and len(late) > _ORIGINS:
        wanted = np.linspace(late[0], len(times), _ORIGINS, endpoint=False)
        late = np.unique(late[late.searchsorted(wanted, "right") - 1])
    return [*(late if len(late) else starts[-1:]).tolist(), len(times)]


def _quality(scores: Floats, truth: Ints) -> tuple[float, float]:
    """Accuracy first; a lower log-loss breaks ties."""
    return float(np.mean(scores.argmax(axis=1) == truth)), -float(log_losses(truth, softmax(scores)).mean())


def _forward_selection(scores: Floats, terms: dict[int, Floats], truth: Ints) -> list[int]:
    chosen: list[int] = []
    accuracy = _quality(scores, truth)[0]
    while qualities := {i: _quality(scores + term, truth) for i, term in terms.items() if i not in chosen}:
        best = max(qualities, key=qualities.__getitem__)
        if qualities[best][0] <= accuracy:
            break
        chosen.append(best)
        scores, accuracy = scores + terms[best], qualities[best][0]
    return chosen
