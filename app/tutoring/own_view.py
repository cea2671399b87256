"""What a student is shown of their own learning, in words for a child. It holds nothing of anyone else."""

from typing import NamedTuple

import numpy as np

from app.courses.schemas import ItemDocument
from app.learner.advice import steps
from app.learner.advice.graph import course_graph
from app.learner.advice.practice import most_at_risk
from app.learner.advice.standing import Standing, due_for_review
from app.tutoring.views import StudentView, name_item
from app.tutoring.words import listed

# More than a few things to do would only discourage.
_MOST_TASKS = 3


class Task(NamedTuple):
    item: ItemDocument
    why: str


class OwnView(NamedTuple):
    next: list[Task]
    review: list[Task]
    known: list[ItemDocument]  # in the course's order
    started: bool


def own_view(view: StudentView) -> OwnView:
    compiled, figures, graph = view.compiled, view.figures, course_graph(view.compiled.model)
    names, index = compiled.model.items, compiled.model.item_index
    faded = due_for_review(view.mastery)[0]
    due = [
        place
        for place in most_at_risk(figures, view.progress, now=view.at)
        if faded[place] or view.progress.slipped[place]
    ]
    ready = [place for place in steps.ready_items(graph, figures, view.known) if place not in due]
    # What has only faded is still something that the student has learnt.
    learnt = view.known & (figures.evidence > 0)
    return OwnView(
        next=[Task(compiled.items[names[place]], _why_next(view, place)) for place in ready[:_MOST_TASKS]],
        review=[Task(compiled.items[names[place]], _why_review(view, place)) for place in due[:_MOST_TASKS]],
        known=[item for item in compiled.items.values() if learnt[index[item.id]]],
        started=bool(figures.evidence.any()),
    )


def _why_next(view: StudentView, place: int) -> str:
    graph, standing = course_graph(view.compiled.model), view.figures.standing[place]
    if view.progress.needs_teacher[place]:
        why = "You have worked hard on this one. Ask your teacher to go through it with you."
    elif standing == Standing.WEAK:
        why = "This one has been tricky so far. That is normal, and practice helps."
    elif standing == Standing.UNCLEAR:
        why = "You are getting there. A little more practice should do it."
    elif standing == Standing.SECURE:
        why = "You made a good start. Try a few more to be sure."
    elif graph.before[place]:
        why = "This is new, and you are ready for it."
    else:
        why = "This is a good place to start."
    if later := [
        name_item(view.compiled, other).title
        for other in np.array(graph.after[place], int)
        if not view.known[other]
    ]:
        why += f" It will help you with {listed(later, most=2)}."
    return why


def _why_review(view: StudentView, place: int) -> str:
    if view.progress.slipped[place]:
        return "You could do this before. One more look will bring it back."
    return "You learnt this a while ago. A quick look will keep it fresh."
