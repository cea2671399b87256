"""The dynamic classifier on a wide table, in which each row holds a whole sequence."""

from collections.abc import Sequence

import numpy as np

from app.bayes.discretise import mdl_cuts
from app.bayes.dynamic import DNBN
from app.bayes.estimator import Classifier, State
from app.bayes.series import PREVIOUS, TIME, History, history, history_columns
from app.bayes.table import Column, Floats, Ints, Table

_READING = (Column("latest"),)
# Keeps the table's own columns apart from the derived ones, whatever they are called.
_OTHER = "column "


class SequenceDNBN(Classifier):
    """Predicts the class of the value that follows a row's `sequence` columns, given oldest first.

    Gaps are skipped, so sequences may differ in length. The other columns are attributes of every step.
    `floors` gives the lowest value of class 0, 1, ..., which makes each step within a sequence a training
    row too. Without them only the last step is learnt, and the chain's states are MDL bins.
    """

    def __init__(
        self, sequence: Sequence[str] = (), floors: Sequence[float] = (), select: bool = True
    ) -> None:
        self.sequence = sequence
        self.floors = floors
        self.select = select

    @property
    def attributes_(self) -> list[str]:
        """The attributes selected, beside the previous class. "latest" is the last value of the sequence."""
        return [name.removeprefix(_OTHER) for name in self._network.attributes_]

    def _learn(self, table: Table, labels: Ints) -> State:
        for column in table.select(self.sequence).columns:
            if column.levels is not None:
                raise ValueError(f"Column {column.name!r} is part of the sequence, so it must hold numbers.")
        self._find_columns()
        if len(self.floors):
            cuts = np.sort(np.array(self.floors, dtype=np.float64))[1:]
        else:
            latest = self._last_steps(table.values, np.empty(0)).select(["latest"]).values[:, 0]
            cuts = np.nextafter(mdl_cuts(latest, labels), np.inf)
        steps = self._last_steps(table.values, cuts)
        if len(self.floors):
            steps, labels = self._with_inner_steps(table.values, cuts, steps, labels)
        network = DNBN(previous=PREVIOUS, select=self.select).fit(steps, labels)
        return {"cuts": cuts, "network": network.state_}

    def _with_inner_steps(
        self, values: Floats, cuts: Floats, last: Table, labels: Ints
    ) -> tuple[Table, Ints]:
        owners, past = self._history(values, cuts)
        inner = np.flatnonzero(past.following >= 0)
        states = past.table.values[past.following[inner], 0].astype(np.int64)
        # A class that no row ends in is none of this model's, so steps into it are left out.
        position = {label: index for index, label in enumerate(self.classes_.tolist())}
        targets = np.array([position.get(label, -1) for label in np.argsort(self.floors).tolist()])[states]
        if not set(position) <= set(range(len(self.floors))):
            raise ValueError(f"With floors, the classes are the numbers 0 to {len(self.floors) - 1}.")
        inner, targets = inner[targets >= 0], targets[targets >= 0]
        cells = np.vstack([self._steps(past.table.values[inner], values[owners[inner]]).values, last.values])
        # Selection then predicts whole later rows from earlier ones, never a row's past from its future.
        order = np.argsort(np.concatenate([owners[inner], np.arange(len(last))]), kind="stable")
        return Table(last.columns, cells[order]), np.concatenate([targets, labels])[order]

    def _find_columns(self) -> None:
        names = [column.name for column in self.columns_]
        self._readings = [names.index(name) for name in self.sequence]
        self._others = [i for i in range(len(names)) if i not in self._readings]
        described = history_columns(_READING)
        self._described = [i for i, column in enumerate(described) if column.name != TIME]
        self._step_columns = (
            *(described[i] for i in self._described),
            *(Column(_OTHER + names[i], self.columns_[i].levels) for i in self._others),
        )

    def _history(self, values: Floats, cuts: Floats) -> tuple[Ints, History]:
        readings = values[:, self._readings]
        owners, times = np.isfinite(readings).nonzero()
        known = readings[owners, times]
        states = cuts.searchsorted(known, "right")
        return owners, history(
            Table(_READING, known[:, None]), states, series=owners, times=times.astype(float)
        )

    def _steps(self, described: Floats, values: Floats) -> Table:
        return Table(self._step_columns, np.hstack([described[:, self._described], values[:, self._others]]))

    def _last_steps(self, values: Floats, cuts: Floats) -> Table:
        owners, past = self._history(values, cuts)
        described = np.full((len(values), len(past.table.columns)), np.nan)
        described[owners[past.following < 0]] = past.table.values[past.following < 0]
        return self._steps(described, values)

    def _prepare(self, state: State) -> None:
        self._find_columns()
        self._network = DNBN(previous=PREVIOUS).restore(
            classes=np.arange(len(self.classes_)), columns=self._step_columns, state=state["network"]
        )

    def _log_scores(self, values: Floats) -> Floats:
        return self._network._log_scores(self._last_steps(values, self.state_["cuts"]).values)
