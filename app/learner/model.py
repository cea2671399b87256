"""A course's student model: records in; overlays, mastery and predictions out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from app.inference import CompiledNetwork
from app.learner import prediction
from app.learner.beliefs import Mastery, blank_mastery, enter, read
from app.learner.conditional_tables import Structure, course_network, course_structure
from app.learner.course import CourseError, Item
from app.learner.estimates import ESTIMATE, class_priors
from app.learner.filters import TOUCH, absorb
from app.learner.overlay import CELL, EMPTY, NEVER, Overlay, stack
from app.learner.parameters import ANCHORS, DAY, LINK, Floats, Indices, Parameters, Rows
from app.learner.records import Records
from app.learner.sittings import in_sittings
from app.learner.storage import read_parameters, without_overruled_tables, write_parameters

__all__ = ["NEVER", "History", "Mastery", "Moves", "Outlook", "Overlay", "StudentModel", "build_model"]

# The sections that a student has left, each with the time until which they were in it, oldest first.
Moves = Sequence[tuple[str | None, int]]

_ROUNDS = 4  # That approximate propagation usually takes.
# The logits between the easiest and the hardest difficulty that a teacher can state.
_STATED_RANGE = 4.0
_NO_TOUCHES, _UNMET = np.zeros(0, TOUCH), np.zeros(1, CELL)
_UNMET.flags.writeable = False


class History(NamedTuple):
    """One student's records in any order, and the sections in which they were made."""

    records: Records
    section: str | None = None
    moves: Moves = ()


class Outlook(NamedTuple):
    """One row for each item of each question, in the order of `StudentModel.members`."""

    states: Floats  # (rows, 4): the item's state at the student's next sitting.
    chances: Floats  # (rows, 4): of a right answer in each state.


class Reading(NamedTuple):
    mastery: Mastery
    estimates: Rows  # (students, items) of ESTIMATE.


@dataclass(frozen=True, slots=True, eq=False)
class StudentModel:
    """Immutable, so threads may share one. Every method is pure."""

    structure: Structure
    questions: tuple[str, ...]
    question_index: dict[str, int]
    # Question q has the links starts[q] : starts[q + 1], to the items in `members`. After the questions each
    # item has a link of its own, the last item first, for records that name an item.
    starts: Indices
    members: Indices
    sections: dict[str, int]  # Those that the calibration has met, numbered from 1. No section is "".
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
        """(items, 4): mastery before any evidence, in the course as a whole."""
        return np.array(self.parameters.items["prior"][:-1])

    def question_items(self, question: int) -> Indices:
        return self.members[self.starts[question] : self.starts[question + 1]]

    def widths(self, records: Records) -> Indices:
        """How many items each record bears on."""
        question = records["question"]
        mapped = np.where(question >= 0, self.starts[question + 1] - self.starts[question], 0)
        return np.where(records["item"] >= 0, 1, mapped)

    def with_parameters(self, parameters: Parameters) -> "StudentModel":
        network, parameters = _settle(self.structure, parameters)
        return replace(self, parameters=parameters, network=network)

    def stored(self, *, overruled: Sequence[Item] = ()) -> dict[str, Any]:
        """The calibration as `build_model` takes it. It replaces the expert's tables of `overruled`."""
        layout = (self.items, self.questions, self.starts, self.sections)
        return write_parameters(self.parameters, *layout, overruled=overruled)

    def overlay(
        self,
        records: Records,
        section: str | None = None,
        moves: Moves = (),
        *,
        start: Overlay | None = None,
        until: int | None = None,
    ) -> Overlay:
        """One student's overlay from records in any order, up to and including the time `until`.

        With `start`, which must be able to take the records, the section defaults to its own.
        """
        if until is not None:
            records = records[records["at"] <= until]
        records = in_sittings(records)
        head, cells, asked, attempts = (start or EMPTY).parts()
        number = start.section if start and section is None else self.sections.get(section or "", 0)
        sections = self._sections_at(records, number, moves)
        cells, asked = absorb(
            records, sections, self.parameters, self.starts, head, cells, asked, _NO_TOUCHES
        )
        if np.count_nonzero(records["attempt"]):
            attempts = np.union1d(attempts, records["attempt"][records["attempt"] != 0])
        return Overlay.of(head, cells, asked, attempts, section=number)

    def trace(self, records: Records, section: str | None = None, moves: Moves = ()) -> Rows:
        """A TOUCH for each item of each answer in one student's records, which are `in_sittings`."""
        touches = np.empty(self.widths(records).sum(where=records["score"] >= 0), TOUCH)
        head, cells, asked, _ = EMPTY.parts()
        sections = self._sections_at(records, self.sections.get(section or "", 0), moves)
        absorb(records, sections, self.parameters, self.starts, head, cells, asked, touches)
        return touches

    def mastery(self, overlays: Sequence[Overlay], *, at: int | None = None) -> Mastery:
        """Aged to the day of `at`. Without it, each cell is as it was after its last record."""
        return self.read(overlays, at=at).mastery

    def read(self, overlays: Sequence[Overlay], *, at: int | None = None) -> Reading:
        """Mastery, with the steps that led to it."""
        heads, cells = stack(overlays)
        day = NEVER if at is None else int(at) // DAY
        estimates = np.empty((len(overlays), len(self.items)), ESTIMATE)
        likelihoods = np.ones((len(overlays), len(self.node_names), 4))
        rows = enter(heads, cells, self.parameters, day, estimates, likelihoods)
        marginals = self.network.marginals(likelihoods)
        mastery = blank_mastery(*rows.shape)
        read(cells, rows, _UNMET, self.parameters.items, day, estimates, likelihoods, marginals, mastery)
        return Reading(mastery, estimates)

    def outlook(self, overlay: Overlay, *, at: int | None = None) -> Outlook:
        links = self.parameters.links[: self.starts[len(self.questions)]]
        ease, luck = (links["ease"] + links["stated_ease"])[:, None], links["luck"][:, None]
        chances = luck + (1 - luck) * prediction.sigmoid(prediction.logit(np.array(ANCHORS)) + ease)
        return Outlook(self.mastery([overlay], at=at).probabilities[0, links["item"]], chances)

    def expected_scores(self, overlay: Overlay, *, at: int | None = None) -> Floats:
        """The chance of a right answer on each question, were it asked next."""
        mastery, (estimates,) = self.read([overlay], at=at)
        head, met, asked, _ = overlay.parts()
        cells, repeats = np.zeros(len(self.items), CELL), np.zeros(len(self.questions))
        cells[met["item"]], repeats[asked["question"]] = met, asked["times"]
        starts = self.starts[: len(self.questions) + 1]
        links, items = np.arange(starts[-1]), self.members[: starts[-1]]
        expected, repeats = mastery.expected[0, items], repeats.repeat(np.diff(starts))
        logits = prediction.base_logits(self.parameters, links, expected=expected, repeats=repeats)
        found = prediction.features(estimates, cells, head)
        logits += prediction.corrections(self.parameters, links, found[items])
        return prediction.joint_chances(logits, firsts=starts[:-1])

    def _sections_at(self, records: Records, section: int, moves: Moves) -> Indices:
        sections = np.full(len(records), section)
        for name, until in reversed(moves):
            sections[records["at"] < until] = self.sections.get(name or "", 0)
        return sections


def build_model(
    items: Sequence[Item],
    questions: Mapping[str, Sequence[str]],
    parameters: Mapping[str, Any] | None = None,
    *,
    stated: Mapping[str, tuple[float | None, float | None]] | None = None,
) -> StudentModel:
    """Check a course and build its model, from the mapped `questions` and any calibration.

    `stated` gives some questions a teacher's difficulty, from 0 to 1, and chance of a guess.
    """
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
    question_index = {name: position for position, name in enumerate(names)}
    groups = [sorted({index[item] for item in questions[name]}) for name in names]
    groups += [[item] for item in reversed(range(len(index)))]
    starts = np.cumsum([0, *map(len, groups)], dtype=np.int64)
    members = np.fromiter(chain.from_iterable(groups), np.int64)
    links = np.zeros(len(members), LINK)
    links["item"] = members
    for name, (difficulty, guess) in (stated or {}).items():
        own = links[starts[question_index[name]] : starts[question_index[name] + 1]]
        own["stated_ease"] = 0 if difficulty is None else _STATED_RANGE * (0.5 - difficulty)
        own["luck"] = max(0, ((guess or 0) - ANCHORS[-1]) / (1 - ANCHORS[-1]))
    sections, fitted = read_parameters(parameters, structure.items, names, starts=starts, links=links)
    network, settled = _settle(structure, fitted)
    return StudentModel(structure, names, question_index, starts, members, sections, settled, network)


def _settle(structure: Structure, parameters: Parameters) -> tuple[CompiledNetwork, Parameters]:
    """The network, and the parameters with what follows from it and from the structure."""
    course, items = parameters.course.copy(), parameters.items.copy()
    own, calibrated = items[:-1], bool(course["ability_spread"][0])
    priors = class_priors(parameters, slice(-1), own["level"]) if calibrated else np.full((len(own), 4), 0.25)
    network, own["prior"] = _network(structure, np.column_stack([priors, own["strength"]]).tobytes())
    own["linked"], own["pooled"] = structure.linked, calibrated
    own["pooled"][list(structure.expert_tables)] = False
    course["textbook"] = not calibrated and len(structure.expert_tables) == len(own)
    return network, parameters._replace(course=course, items=items)


@lru_cache(maxsize=32)
def _network(structure: Structure, shapes: bytes) -> tuple[CompiledNetwork, Floats]:
    rows = np.frombuffer(shapes).reshape(-1, 5)
    network = course_network(structure, priors=rows[:, :4], strengths=rows[:, 4])
    return network, network.marginals(np.ones((len(structure.node_names), 4)))[: len(structure.items)]
