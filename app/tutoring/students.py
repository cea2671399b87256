"""Advice for one student."""

from collections.abc import Sequence

import numpy as np

from app.courses.compiled import CompiledCourse
from app.errors import Invalid, name_some
from app.kit.paging import Page
from app.learner.advice import steps
from app.learner.advice.graph import course_graph
from app.learner.advice.links import on_items, questions_on
from app.learner.advice.standing import Figures, Flags, Standing
from app.tutoring.schemas.students import (
    ExpectedScore,
    ExpectedScores,
    Gap,
    NextSteps,
    Suggestion,
)
from app.tutoring.views import WHOLE, StudentView, find_item, name_item, page_of, to_figure
from app.tutoring.words import counted, listed, verdict

_MOST_SUSPECTS = 3


def predictions(
    view: StudentView, *, item: str | None = None, questions: Sequence[str] | None = None, page: Page = WHOLE
) -> ExpectedScores:
    """The chance of a right answer on each question, were it asked next."""
    compiled, model = view.compiled, view.compiled.model
    wanted = among_questions(compiled, questions, field="question")
    if item is not None:
        wanted &= questions_on(model, find_item(compiled, item))
    places, cursor = page_of(np.flatnonzero(wanted).tolist(), page, cursor=model.questions.__getitem__)
    chances = model.expected_scores(view.overlay, at=view.at).tolist()
    assessed = on_items(model, view.figures.evidence > 0, np.logical_and).tolist()
    inferred = on_items(model, view.figures.inferred, np.logical_or).tolist()
    found = [
        ExpectedScore(
            question=model.questions[place],
            items=list(compiled.questions[model.questions[place]]),
            p_correct=chances[place],
            assessed=assessed[place],
            inferred=inferred[place],
        )
        for place in places
    ]
    return ExpectedScores(student=view.student.id, predictions=found, next=cursor)


def next_steps(view: StudentView, *, limit: int = 10) -> NextSteps:
    graph = course_graph(view.compiled.model)
    ready, weak = steps.ready_items(graph, view.figures, view.known), steps.weak_items(graph, view.figures)
    suggestions = [_ready(view, place) for place in ready[:limit]]
    gaps = [_gap(view, place) for place in weak[:limit]]
    if not view.figures.evidence.any():
        summary = f"Nothing has been assessed yet. A place to start is “{suggestions[0].title}”."
    elif suggestions:
        summary = f"Work on “{suggestions[0].title}” next."
        if gaps:
            summary += f" Weak on {listed([name_item(view.compiled, place).title for place in weak])}."
    elif unseen := int((view.figures.evidence == 0).sum()):
        summary = (
            f"Every assessed item is secure, which speaks for the {counted(unseen, 'item')} not assessed."
        )
    else:
        summary = "Every item is secure."
    return NextSteps(
        student=view.student.id,
        summary=summary,
        ready=suggestions,
        ready_count=len(ready),
        gaps=gaps,
        gap_count=len(weak),
    )


def gap(view: StudentView, item: str) -> Gap:
    """The prerequisites likeliest to be behind a failure on `item`."""
    return _gap(view, find_item(view.compiled, item))


def suspected_prerequisites(
    compiled: CompiledCourse, figures: Figures, place: int, *, most: int
) -> list[Suggestion]:
    found = []
    for other in steps.suspects(course_graph(compiled.model), figures, place)[:most]:
        figure = to_figure(compiled, figures, other)
        advice = "Go back to" if figure.standing == "weak" else "Check"
        reason = f"{advice} the prerequisite “{figure.title}”, which is {verdict(figure)}."
        found.append(Suggestion(**dict(figure), reason=reason))
    return found


def _gap(view: StudentView, place: int) -> Gap:
    figure = to_figure(view.compiled, view.figures, place)
    suspects = suspected_prerequisites(view.compiled, view.figures, place, most=_MOST_SUSPECTS)
    before = list(course_graph(view.compiled.model).before[place])
    for other in before:
        if len(suspects) < _MOST_SUSPECTS and _looks_secure_only(view, other):
            thin = to_figure(view.compiled, view.figures, other)
            reason = f"Check the prerequisite “{thin.title}” again. It is {verdict(thin)}, which may be luck."
            suspects.append(Suggestion(**dict(thin), reason=reason))
    if suspects:
        cause = suspects[0].reason
    elif not before:
        cause = "It has no prerequisites, so any trouble lies in the item itself."
    elif (view.figures.standing[before] == Standing.SECURE).all():
        cause = "Its prerequisites are secure, so any trouble lies in the item itself."
    else:
        cause = "Nothing so far points to one of its prerequisites."
    return Gap(
        **dict(figure), prerequisites=suspects, summary=f"“{figure.title}” is {verdict(figure)}. {cause}"
    )


def _looks_secure_only(view: StudentView, place: int) -> bool:
    return bool(view.figures.standing[place] == Standing.SECURE and not view.known[place])


def _ready(view: StudentView, place: int) -> Suggestion:
    figure, graph = to_figure(view.compiled, view.figures, place), course_graph(view.compiled.model)
    before = list(graph.before[place])
    reason = f"It is {verdict(figure)}"
    if _looks_secure_only(view, place):
        reason += ", which may be luck, so confirm it."
    elif not before:
        reason += " and has no prerequisites."
    elif (view.figures.standing[before] == Standing.SECURE).all():
        reason += ", and its prerequisites are secure."
    else:
        reason += ", and its prerequisites look known (inferred: not all of them were assessed)."
    if graph.unlocks[place]:
        reason += f" It leads to {counted(graph.unlocks[place], 'other item')}."
    return Suggestion(**dict(figure), reason=reason)


def among_questions(compiled: CompiledCourse, names: Sequence[str] | None, *, field: str) -> Flags:
    chosen = np.full(len(compiled.model.questions), names is None)
    if unknown := [name for name in names or () if name not in compiled.questions]:
        raise Invalid(f"`{field}` names questions that are not mapped to items: {name_some(unknown)}.")
    chosen[[compiled.model.question_index[name] for name in names or ()]] = True
    return chosen
