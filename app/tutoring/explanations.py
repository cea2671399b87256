"""Why one student's figure is what it is, and its history."""

from collections.abc import Iterator

import numpy as np

from app.evidence.reading import read_records
from app.evidence.schemas import RecordDocument
from app.kit import times
from app.kit.db.database import Database
from app.kit.paging import Page
from app.learner.advice.explanation import Breakdown, break_down, overlays_at, pick_times
from app.learner.advice.graph import course_graph
from app.learner.advice.links import items_of_records, records_on
from app.learner.advice.standing import Figures, Indices, count_standings, judge, mastered
from app.learner.conditional_tables import Floats
from app.learner.records import Records
from app.tutoring.questions import question_texts
from app.tutoring.schemas.students import (
    CourseHistory,
    CoursePoint,
    Explanation,
    Figure,
    ItemHistory,
    ItemPoint,
    OwnRecord,
    RelatedItem,
)
from app.tutoring.views import (
    WHOLE,
    StudentView,
    by_state,
    find_item,
    name_item,
    page_of,
    to_counts,
    to_figure,
)
from app.tutoring.words import counted, moved, percent, verdict

POINTS = 40
# Smaller moves would not show in whole percentages.
_VISIBLE = 0.005
_RELATIONS = {
    "prerequisite": "a prerequisite",
    "builds_on": "which builds on it",
    "related": "a related item",
}


def explain(database: Database, view: StudentView, item: str, *, page: Page = WHOLE) -> Explanation:
    compiled, model = view.compiled, view.compiled.model
    place, figure = find_item(compiled, item), view.figure(item)
    own = records_on(model, view.trail.records, place)
    rows, cursor = page_of(view.trail.rows[own[::-1]].tolist(), page)
    # Rows of the log never change, so a later snapshot shows the same records, unless they were erased.
    with database.read() as connection:
        stored = read_records(connection, rows)
        records = [stored[row] for row in rows if row in stored]
        texts = question_texts(connection, compiled, {record.question or "" for record in records})
    breakdown = break_down(model, view.overlay, place, at=view.at)
    influences = _influences(view, place, breakdown)
    return Explanation(
        **dict(figure),
        student=view.student.id,
        summary=_tell(figure, breakdown, view.trail.records[own], influences),
        probabilities=by_state(view.probabilities[place]),
        prior=breakdown.prior,
        moved_by_class=breakdown.with_class - breakdown.prior,
        moved_by_ability=breakdown.with_ability - breakdown.with_class,
        moved_by_own=breakdown.with_own - breakdown.with_ability,
        moved_by_related=breakdown.with_related - breakdown.with_own,
        moved_by_time=breakdown.final - breakdown.with_related,
        influences=influences,
        moved_by_distant=breakdown.moved_by_distant,
        records=[
            OwnRecord(**dict(RecordDocument.from_record(record)), text=texts.get(record.question or ""))
            for record in records
        ],
        next=cursor,
    )


def item_history(view: StudentView, item: str, *, points: int = POINTS) -> ItemHistory:
    """The figure after each sitting. If there are too many, those on the item itself are preferred."""
    compiled, model, records = view.compiled, view.compiled.model, view.trail.records
    place = find_item(compiled, item)
    counting, items = items_of_records(model, records)
    own = records["at"][counting[items == place]]
    moments = pick_times(own, records["at"][counting], most=points)
    found = [
        ItemPoint(
            **dict(to_figure(compiled, figures, place)),
            at=times.to_datetime(moment),
            probabilities=by_state(probabilities[place]),
            own=moment in own,
        )
        for moment, figures, probabilities in _through_time(view, moments)
    ]
    first = next((point for point in found if point.own), None)
    summary = f"It is {verdict(view.figure(item))}."
    if first and first is not found[-1]:
        summary += f" When first assessed it was {verdict(first)}."
    return ItemHistory(
        **dict(name_item(compiled, place)),
        student=view.student.id,
        summary=summary,
        prior=float(mastered(model.prior[place])),
        points=found,
    )


def course_history(view: StudentView, *, points: int = POINTS) -> CourseHistory:
    records = view.trail.records
    sittings = records["at"][items_of_records(view.compiled.model, records)[0]]
    found = [
        CoursePoint(at=times.to_datetime(moment), **dict(to_counts(count_standings(figures.standing))))
        for moment, figures, _ in _through_time(view, pick_times(sittings, sittings, most=points))
    ]
    summary = "Nothing has been assessed yet."
    if found:
        first, last = found[0], found[-1]
        summary = f"Secure on {counted(last.secure, 'item')} and weak on {last.weak}."
        if first is not last:
            summary += f" At the start: secure on {first.secure}, weak on {first.weak}."
    return CourseHistory(student=view.student.id, summary=summary, points=found)


def _through_time(view: StudentView, moments: Indices) -> Iterator[tuple[int, Figures, Floats]]:
    model = view.compiled.model
    overlays = overlays_at(model, view.history, moments)
    for moment, overlay in zip(moments.tolist(), overlays, strict=True):
        mastery = model.mastery([overlay], at=moment)
        yield moment, judge(mastery).of(0), mastery.probabilities[0]


def _influences(view: StudentView, place: int, breakdown: Breakdown) -> list[RelatedItem]:
    graph = course_graph(view.compiled.model)
    itself = np.arange(len(graph.before)) == place
    below, above = graph.below(itself), graph.above(itself)
    found = []
    for other, shift in sorted(breakdown.moved.items(), key=lambda pair: -round(abs(pair[1]), 9)):
        if abs(shift) < 1e-9:
            continue
        figure = to_figure(view.compiled, view.figures, other)
        relation = "prerequisite" if below[other] else "builds_on" if above[other] else "related"
        reason = f"Evidence on “{figure.title}”, {_RELATIONS[relation]}, {moved(shift)}."
        found.append(RelatedItem(**dict(figure), relation=relation, moved=shift, reason=reason))
    return found


def _tell(figure: Figure, breakdown: Breakdown, own: Records, influences: list[RelatedItem]) -> str:
    sentences = [f"“{figure.title}” is {verdict(figure)}."]
    if not figure.evidence and not figure.inferred:
        return f"{sentences[0]} There is no evidence on it or near it."
    sentences.append(f"Before any evidence the figure was {percent(breakdown.prior)}.")
    if abs(shift := breakdown.with_class - breakdown.prior) >= _VISIBLE:
        sentences.append(f"The class's results on it {moved(shift)}.")
    if abs(shift := breakdown.with_ability - breakdown.with_class) >= _VISIBLE:
        sentences.append(f"Results in the course as a whole {moved(shift)}.")
    if len(own):
        sentences.append(f"{_describe(own)} {moved(breakdown.with_own - breakdown.with_ability)}.")
    if abs(shift := breakdown.with_related - breakdown.with_own) >= _VISIBLE:
        chief = next((other for other in influences if other.moved * shift > 0), None)
        sentences.append(
            f"Related items {moved(shift)}" + (f", above all “{chief.title}”." if chief else ".")
        )
    if abs(shift := breakdown.final - breakdown.with_related) >= _VISIBLE:
        sentences.append(f"The time since it was last seen {moved(shift)}.")
    return " ".join(sentences)


def _describe(own: Records) -> str:
    scores = own["score"][own["score"] >= 0]
    ratings = int((own["state"] >= 0).sum())
    parts = [f"{counted(len(scores), 'answer')} scoring {scores.mean():.0%}"] if len(scores) else []
    for count, noun in ((ratings, "rating"), (len(own) - len(scores) - ratings, "other observation")):
        if count:
            parts.append(counted(count, noun))
    return f"Its own evidence, {' and '.join(parts)},"
