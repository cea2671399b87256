"""A course's student model: records in; overlays, mastery and predictions out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.inference import CompiledNetwork
from app.learner.beliefs import enter_cells, joint_chance, look_ahead, read_mastery, touch_chances
from app.learner.conditional_tables import Floats, Structure, course_network, course_structure
from app.learner.course import CourseError, Item
from app.learner.filters import TOUCH, absorb
from app.learner.overlay import EMPTY, Overlay, stack
from app.learner.parameters import Parameters, Rows, check_format, read_parameters, without_overruled_tables
from app.learner.records import Records, time_order
from app.learner.replay import touch_supports

__all__ = ["Mastery", "Outlook", "Overlay", "StudentModel", "build_model"]

_ROUNDS = 4  # That approximate propagation usually takes.
_NO_TOUCHES, _NO_CELLS, _NO_TALLIES = np.zeros(0, TOUCH), EMPTY.cells, EMPTY.tallies


class Mastery(NamedTuple):
    probabilities: Floats  # (students, items, 4)
    level: NDArray[np.int8]  # (students, items): the likeliest state, or -1 while evidence is too thin.
    evidence: NDArray[np.int64]  # Records on the item itself.
    inferred: NDArray[np.bool_]  # No such records, yet other items have moved the figure.


class Outlook(NamedTuple):
    """One row for each item of each question, in the order of `StudentModel.members`."""

    states: Floats  # (rows, 4): the item's state at the student's next sitting.
    chances: Floats  # (rows, 4): of a right answer in each state.


@dataclass(frozen=True, slots=True, eq=False)
class StudentModel:
    """Immutable, so threads may share one. Every method is pure."""

    structure: Structure
    questions: tuple[str, ...]
    question_index: dict[str, int]
    # Question q is on the items members[starts[q] : starts[q + 1]]. After the questions each item stands
    # alone, the last item first, for records that name an item.
    starts: NDArray[np.int64]
    members: NDArray[np.int64]
    parameters: Parameters
    network: CompiledNetwork

    @property
    def items(self) -> tuple[str, ...]:
        return self.structure.items

    @property
    def item_index(self) -> dict[str, int]:
        return self.structure.item_index

    @property
    def node_names(self) -> tuple[str, ...]:
        return self.structure.node_names

    @property
    def prerequisites(self) -> tuple[tuple[int, ...], ...]:
        """Of each item, as the author listed them."""
        return self.structure.prerequisites

    @property
    def exact(self) -> bool:
        return self.network.exact

    @property
    def propagation_cost(self) -> int:
        """A rough measure of the work in one propagation, which is the same on every machine."""
        return len(self.node_names) * (1 if self.exact else _ROUNDS) if self.structure.linked.any() else 0

    @property
    def prior(self) -> Floats:
        """(items, 4): mastery before any evidence."""
        return np.array(self.parameters.items["prior"][:-1])

    def question_items(self, question: int) -> NDArray[np.int64]:
        return self.members[self.starts[question] : self.starts[question + 1]]

    def with_parameters(self, parameters: Parameters) -> "StudentModel":
        network, parameters = _settle(self.structure, parameters)
        return replace(self, parameters=parameters, network=network)

    def overlay(self, records: Records, *, start: Overlay | None = None, until: int | None = None) -> Overlay:
        """One student's overlay from records in any order, up to and including the time `until`.

        With `start`, every record must be strictly later than `start.last_at`.
        """
        start = start or EMPTY
        if until is not None:
            records = records.compress(records["at"] <= until)
        records = records.take(time_order(records)) if len(records) > 1 else records.copy()
        tallies = start.tallies.copy()
        items, questions, _ = self.parameters
        cells, last_at = absorb(
            records, items, questions, self.starts, self.members, start.cells, tallies, _NO_TOUCHES
        )
        return Overlay.of(last_at=max(last_at, start.last_at), tallies=tallies, cells=cells)

    def mastery(self, overlays: Sequence[Overlay]) -> Mastery:
        cells, sizes, tallies = stack(overlays)
        items, _, ability = self.parameters
        likelihoods = np.ones((len(overlays), len(self.node_names), 4))
        enter_cells(cells, sizes, items, likelihoods)
        shape = (len(overlays), len(self.items))
        mastery = Mastery(
            np.empty((*shape, 4)),
            np.empty(shape, np.int8),
            np.zeros(shape, np.int64),
            np.empty(shape, np.bool_),
        )
        read_mastery(cells, sizes, tallies, items, ability, self.network.marginals(likelihoods), *mastery)
        return mastery

    def outlook(self, overlay: Overlay) -> Outlook:
        mastery = self.mastery([overlay])
        outlook = Outlook(*np.empty((2, self.starts[len(self.questions)], 4)))
        now = (mastery.probabilities[0], mastery.evidence[0], overlay.tallies)
        look_ahead(*now, *self.parameters, self.starts, self.members, *outlook)
        return outlook

    def expected_scores(self, overlay: Overlay) -> Floats:
        """The chance of a right answer on each question, were it asked next."""
        states, chances = self.outlook(overlay)
        return joint_chance(np.einsum("ij,ij->i", states, chances), firsts=self.starts[: len(self.questions)])

    def replay(self, records: Records) -> Floats:
        """For one student, each record's expected score from strictly earlier records, or else NaN."""
        order = time_order(records)
        touches = self.trace(records.take(order))
        chances = touch_chances(touches, self.supports(touches, reuse=self.exact), *self.parameters)
        firsts = np.flatnonzero(touches["leads"])
        expected = np.full(len(records), np.nan)
        expected[order[touches["record"][firsts]]] = joint_chance(chances, firsts=firsts)
        expected[np.isnan(records["score"])] = np.nan
        return expected

    def trace(self, records: Records, *, out: Rows | None = None) -> Rows:
        """The touches of one student's records, which come in time order."""
        touches = np.empty(self.widths(records).sum(), TOUCH) if out is None else out
        items, questions, _ = self.parameters
        absorb(records, items, questions, self.starts, self.members, _NO_CELLS, _NO_TALLIES.copy(), touches)
        return touches

    def supports(self, touches: Rows, *, reuse: bool, stride: int = 1) -> Floats:
        items, linked = self.parameters.items, self.structure.linked
        return touch_supports(
            touches, network=self.network, items=items, linked=linked, reuse=reuse, stride=stride
        )

    def widths(self, records: Records) -> NDArray[np.int64]:
        """How many items each record bears on."""
        question = records["question"]
        mapped = np.where(question >= 0, self.starts[question + 1] - self.starts[question], 0)
        return np.where(records["item"] >= 0, 1, mapped)


def build_model(
    items: Sequence[Item], questions: Mapping[str, Sequence[str]], parameters: Mapping[str, Any] | None = None
) -> StudentModel:
    """Check a course and build its model, from the mapped `questions` and any calibration."""
    check_format(parameters)
    items = tuple(sorted(without_overruled_tables(items, parameters), key=lambda item: item.id))
    structure = course_structure(items)
    index = structure.item_index
    names = tuple(sorted(name for name, about in questions.items() if about))
    if faults := [
        f"question {name!r} is on the unknown item {item!r}"
        for name in names
        for item in questions[name]
        if item not in index
    ]:
        raise CourseError("; ".join(faults))
    groups = [sorted({index[item] for item in questions[name]}) for name in names]
    groups += [[item] for item in reversed(range(len(index)))]
    network, settled = _settle(structure, read_parameters(parameters, items=items, questions=names))
    return StudentModel(
        structure=structure,
        questions=names,
        question_index={name: position for position, name in enumerate(names)},
        starts=np.cumsum([0, *map(len, groups)], dtype=np.int64),
        members=np.fromiter(chain.from_iterable(groups), np.int64),
        parameters=settled,
        network=network,
    )


def _settle(structure: Structure, parameters: Parameters) -> tuple[CompiledNetwork, Parameters]:
    """The network, and the parameters with each prior replaced by the network's true marginal."""
    shapes = np.column_stack([parameters.items["prior"], parameters.items["strength"]])[:-1]
    network, priors = _network(structure, shapes.tobytes())
    items = parameters.items.copy()
    items["prior"][:-1] = priors
    return network, parameters._replace(items=items)


@lru_cache(maxsize=32)
def _network(structure: Structure, shapes: bytes) -> tuple[CompiledNetwork, Floats]:
    rows = np.frombuffer(shapes).reshape(-1, 5)
    priors = rows[:, :4] / rows[:, :4].sum(axis=1, keepdims=True)
    network = course_network(structure, priors=priors, strengths=rows[:, 4])
    return network, network.marginals(np.ones((len(structure.node_names), 4)))[: len(structure.items)]
