"""What a file's answers would do beside the claims that a course has. Nothing here writes."""

import functools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, groupby

from sqlalchemy import Connection

from app.courses.compiled import CompiledCourse
from app.evidence.claims import CORRECTION, FEED, FILE, MARK, MARKS, OLDER_MARK, Claim
from app.evidence.precedence import Effect, Outcome
from app.evidence.rivals import UNSTORED, foresee
from app.formats.results import Answer, Results
from app.intake.files.records import time_span, to_claims
from app.intake.files.schemas import ConflictingMark
from app.kit import times
from app.students.directory import Student

BATCH = 5000
_LISTED_CONFLICTS = 200


@dataclass
class Comparison:
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    conflicting: list[ConflictingMark] = field(default_factory=list)
    # By place in the file's answers: a stored mark and its points, which the file's only rounds or rescales.
    kept: dict[int, tuple[float, float | None]] = field(default_factory=dict)
    # The imports that have made every one of the file's claims. None until one has been compared.
    repeated: set[int | None] | None = None
    in_earlier_files: int = 0
    replaced_imports: set[int] = field(default_factory=set)
    replaced: int = 0  # marks from earlier files that this one changes
    replaced_on_items: int = 0
    reverted: int = 0  # marks that go back to a value that they had before
    outdated: int = 0  # marks of an older file that later ones have replaced
    waiting: int = 0  # answers that count from another source until the file's question is mapped


def compare(
    connection: Connection,
    compiled: CompiledCourse,
    results: Results,
    enrolled: Mapping[str, Student],
    *,
    quiz: str | None,
    is_older: bool = False,
) -> Comparison:
    """`enrolled` has the student of each id that the course knows. Only their answers can meet another."""
    answers, found = results.answers, Comparison()
    new = Counter((answer.question, answer.item) for answer in answers)
    is_same = _same_mark_test(results)
    span, kind = time_span(answers), OLDER_MARK if is_older else MARK
    for places in _whole_students(answers, enrolled):
        some = (answers[place] for place in places)
        claims = to_claims(
            some, count(times.now()), course=compiled.course.id, quiz=quiz, span=span, kind=kind
        )
        for effect in foresee(connection, compiled, claims):
            place = places[effect.claim.row - UNSTORED]
            new[answers[place].question, answers[place].item] -= 1
            _note(found, effect, answers[place], place, compiled, is_same)
    for (question, item), total in new.items():
        found.outcomes[
            Outcome.HELD if compiled.holds(question=question, item=item) else Outcome.ACCEPTED
        ] += total
    return found


def _whole_students(answers: Sequence[Answer], enrolled: Mapping[str, Student]) -> Iterator[list[int]]:
    """The places of known students' answers, in batches that never divide a student."""
    owners = {place: enrolled[a.student].pk for place, a in enumerate(answers) if a.student in enrolled}
    batch: list[int] = []
    for _, own in groupby(sorted(owners, key=owners.__getitem__), key=owners.__getitem__):
        batch += own
        if len(batch) >= BATCH:
            yield batch
            batch = []
    yield batch


def _note(
    found: Comparison,
    effect: Effect,
    answer: Answer,
    place: int,
    compiled: CompiledCourse,
    is_same: Callable[[Answer, Claim], bool],
) -> None:
    claim, outcome, standing, earlier, moves = effect
    marks = [other for other in earlier if other.kind in MARKS and other.source != FEED]
    alike = [other for other in marks if is_same(answer, other)]
    is_changed = standing is not None and standing.record.score != answer.score
    if standing and is_changed and standing.kind in MARKS and standing.row in {other.row for other in alike}:
        found.kept[place] = (standing.record.score or 0, standing.record.points)
        outcome, is_changed = Outcome.RETIMED if moves else Outcome.DUPLICATE, False
    elif moves and outcome is Outcome.DUPLICATE and any(other.source == FILE for other in marks):
        outcome = Outcome.RETIMED
    found.outcomes[outcome] += 1

    is_dated = claim.at_sent
    made_by = {
        o.import_id for o in alike if o.record.id == claim.record.id and (o.at == claim.at or not is_dated)
    }
    found.repeated = made_by if found.repeated is None else found.repeated & made_by
    found.in_earlier_files += any(other.source == FILE and other.row < UNSTORED for other in earlier)
    if standing is None:
        return
    if outcome is Outcome.REGRADED and standing.source != FEED and standing.row < UNSTORED:
        found.reverted += bool(alike)
        if standing.source == FILE:
            found.replaced += 1
            found.replaced_on_items += answer.item is not None
            found.replaced_imports.update(o.import_id for o in marks if o.import_id and o.row >= standing.row)
    elif outcome is Outcome.OVERRULED and len(found.conflicting) < _LISTED_CONFLICTS:
        found.conflicting.append(
            ConflictingMark(
                row=answer.row,
                question=answer.question or answer.item or "",
                score=answer.score,
                standing=standing.record.score,
                by="correction" if standing.kind == CORRECTION else "sync",
            )
        )
    found.outdated += is_changed and claim.kind == OLDER_MARK
    found.waiting += compiled.holds(question=answer.question, item=answer.item) and not compiled.holds(
        question=standing.record.question, item=standing.record.item
    )


def _same_mark_test(results: Results) -> Callable[[Answer, Claim], bool]:
    """Tells whether a stored mark is the file's own, but for its rounding or a changed maximum."""
    shown = functools.cache(lambda: {(answer.question, answer.score) for answer in results.answers})

    def is_same(answer: Answer, stored: Claim) -> bool:
        score, points = stored.record.score, stored.record.points
        if score is None or score == answer.score:
            return score is not None
        # Canvas shows old attempts' points under today's maximum.
        if results.format == "canvas-classic" and points and answer.points and points != answer.points:
            return math.isclose(score * points, answer.score * answer.points)
        # If the file could have shown the stored mark and shows another, it has changed.
        return (
            abs(score - answer.score) <= min(answer.rounding, 0.5) and (answer.question, score) not in shown()
        )

    return is_same
