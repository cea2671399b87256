"""The blend, with one stage for each point of the year at which a prediction may be asked for."""

from collections.abc import Callable, Sequence
from itertools import compress, pairwise
from typing import Any, Protocol, Self

import numpy as np

from app.bayes.estimator import Classifier, State
from app.bayes.grading.marks import MarkedTable, StageRows
from app.bayes.grading.members import Change, band_counts, learn_change, learn_exponents, learn_select
from app.bayes.grading.network import PoweredHNB
from app.bayes.grading.ordinal import Ordinal, learn_ordinal
from app.bayes.table import Floats, Ints, Table, as_table

WEIGHTS = {"select": 0.2, "exponents": 0.1, "change": 0.35, "ordinal": 0.35}
MIN_STAGE_ROWS = 10
_CHUNK_ROWS = 8192


class Member(Protocol):
    def log_scores(self, values: Floats) -> Floats: ...


_MEMBERS: dict[str, Callable[[State], Member]] = {
    "select": PoweredHNB,
    "exponents": PoweredHNB,
    "change": Change,
    "ordinal": Ordinal,
}


class TunedIWHNB(Classifier):
    """A weighted geometric mean of three tuned IWHNBs and a cumulative logit.

    `earlier_grades` names numeric columns, oldest first. A model that has leant on the latest grade is
    badly calibrated without it, so a blend is fitted for each grade as the latest known, with and without
    those before it, and one for no grade at all. A row is judged by the stage that matches what it has.

    Change needs the final marks, on the earlier grades' scale. The logit needs an order of the classes,
    which comes from the marks or else from the latest grade. A member is left out without them.

    `cases` lists the patterns of known grades that will be predicted, so that other stages are not fitted.
    """

    def __init__(
        self, earlier_grades: Sequence[str] = (), cases: Sequence[Sequence[bool]] | None = None
    ) -> None:
        self.earlier_grades = earlier_grades
        self.cases = cases

    def fit(self, X: Any, y: Any, marks: Any = None) -> Self:
        """`marks` are the numbers behind the classes in `y`. A `MarkedTable` brings its own."""
        if marks is not None:
            table = as_table(X)
            X = MarkedTable(table.columns, table.values, np.asarray(marks, dtype=np.float64))
        return super().fit(X, y)

    def _learn(self, table: Table, labels: Ints) -> State:
        for column in table.select(self.earlier_grades).columns:
            if column.levels is not None:
                raise ValueError(f"The earlier grade {column.name!r} must hold numbers.")
        grades = [table.names.index(name) for name in self.earlier_grades]
        others = [i for i in range(len(table.columns)) if i not in grades]
        marks = table.marks if isinstance(table, MarkedTable) else None
        classes = len(self.classes_)
        order, edges = _class_order(labels, marks, table.values[:, grades[-1]] if grades else None)
        known = ~np.isnan(table.values)
        usable = known[:, grades].sum(axis=0) >= MIN_STAGE_ROWS
        grades = list(compress(grades, usable))
        uses: list[list[int]] = [[], *([grades[:1]] if grades else [])]
        for latest in range(1, len(grades)):
            uses += [[grades[latest]], grades[: latest + 1]]
        wanted = range(len(uses)) if self.cases is None else _stage_of(np.array(self.cases, bool)[:, usable])

        def stage(used: list[int]) -> State:
            rows = known[:, used[-1:]].all(axis=1)
            used = [grade for grade in used if known[rows, grade].any()]
            kept = None if marks is None else marks[rows]
            return _learn_stage(
                StageRows(table[rows], labels[rows], classes, used, others, kept, order, edges)
            )

        stages = [stage(used) if number in wanted else {} for number, used in enumerate(uses)]
        return {"grades": grades, "stages": stages, "prior": np.bincount(labels) / len(labels)}

    def _prepare(self, state: State) -> None:
        self._grades = np.array(state["grades"], dtype=np.int64)
        self._prior = np.log(state["prior"])
        self._stages = [
            [(member["share"], _MEMBERS[name](member)) for name, member in stage.items()]
            for stage in state["stages"]
        ]

    def _log_scores(self, values: Floats) -> Floats:
        stages = _stage_of(~np.isnan(values.take(self._grades, axis=1)))
        scores = np.empty((len(values), len(self._prior)))
        for stage in set(stages.tolist()):
            members, (chosen,) = self._stages[stage], (stages == stage).nonzero()
            for start in range(0, len(chosen), _CHUNK_ROWS):
                rows = chosen[start : start + _CHUNK_ROWS]
                chunk = values.take(rows, axis=0)
                terms = [share * member.log_scores(chunk) for share, member in members] or [self._prior]
                scores[rows] = sum(terms[1:], terms[0])
        return scores


def _stage_of(known: np.ndarray) -> Ints:
    """The stages run: no grade, the first, the second alone, the second with those before, and so on."""
    latest = (known * np.arange(1, known.shape[1] + 1)).max(axis=1, initial=0)
    stages: Ints = np.where(latest > 1, 2 * latest - 2 + (known.sum(axis=1) > 1), latest)
    return stages


def _learn_stage(training: StageRows) -> State:
    """Empty if there is nothing to learn from. Such a stage predicts the prior."""
    if training.classes < 2 or not (training.grades or training.others):
        return {}
    counts = band_counts(training)
    members = {"select": learn_select(training, counts), "exponents": learn_exponents(training, counts)}
    if training.grades and training.shares_scale(training.grades[-1]):
        members["change"] = learn_change(training)
    if training.order is not None:
        members["ordinal"] = learn_ordinal(training)
    total = sum(WEIGHTS[name] for name in members)
    return {name: member | {"share": WEIGHTS[name] / total} for name, member in members.items()}


def _class_order(
    labels: Ints, marks: Floats | None, latest: Floats | None
) -> tuple[Ints | None, Floats | None]:
    """The classes from low to high, and the marks halfway between neighbours."""
    guide = latest if marks is None else marks
    if guide is None:
        return None, None
    known = ~np.isnan(guide)
    classes = int(labels.max()) + 1
    sizes = np.bincount(labels[known], minlength=classes)
    order = np.argsort(np.bincount(labels[known], guide[known], classes) / np.maximum(sizes, 1))
    if marks is None:
        return order, None
    edges = [(marks[labels == low].max() + marks[labels == high].min()) / 2 for low, high in pairwise(order)]
    return order, np.sort(edges)
