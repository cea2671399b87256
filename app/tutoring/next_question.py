"""The next question for a student: to assess, to practise or to review."""

import numpy as np

from app.errors import Invalid, name_some
from app.learner.advice import practice
from app.learner.advice.graph import course_graph
from app.learner.advice.questions import Choice, choose_to_assess, last_asked
from app.learner.advice.standing import Flags
from app.tutoring.schemas.students import NextQuestion, NextRequest
from app.tutoring.students import among_questions
from app.tutoring.views import StudentView, name_item
from app.tutoring.words import listed, percent

_NOTHING_LEFT = {
    "assess": "Enough is known about the items that these questions test.",
    "practise": "The items that these questions practise are all secure.",
    "review": "Nothing is due for review.",
}


def next_question(view: StudentView, request: NextRequest) -> NextQuestion:
    compiled, model, purpose = view.compiled, view.compiled.model, request.purpose or "assess"
    allowed = among_questions(compiled, request.candidates, field="candidates")
    barred = compiled.left_out.union(request.exclude or ())
    allowed[[model.question_index[name] for name in barred if name in compiled.questions]] = False
    goal, chances = _goal(view, request.goal), model.expected_scores(view.overlay, at=view.at)
    asked, stuck = last_asked(model, view.trail.records), []
    if purpose == "assess":
        choice = choose_to_assess(
            model, view.overlay, view.figures, allowed=allowed, asked=asked, wanted=goal, now=view.at
        )
    elif purpose == "review":
        due = practice.most_at_risk(view.figures, view.progress, now=view.at)
        choice = practice.choose_to_review(
            model, due[goal[due]], chances=chances, allowed=allowed, asked=asked
        )
    else:
        choice = practice.choose_to_practise(
            model, view.figures, view.progress, chances=chances, allowed=allowed, asked=asked, wanted=goal
        )
        stuck = [
            name_item(compiled, place)
            for place in np.flatnonzero(view.progress.needs_teacher & goal).tolist()
        ]
    call = (
        f" A teacher is needed for {listed([item.title for item in stuck])}: practice is not helping."
        * bool(stuck)
    )
    name = None if choice.question is None else model.questions[choice.question]
    chance = None if choice.question is None else float(chances[choice.question])
    return NextQuestion(
        question=name,
        items=[] if name is None else list(compiled.questions[name]),
        p_correct=chance,
        done=name is None,
        needs_teacher=[item.item for item in stuck],
        reason=(_reason(view, purpose, choice, chance, offered=bool(allowed.any())) + call).strip(),
    )


def _goal(view: StudentView, items: list[str] | None) -> Flags:
    """The goal's items and all that they build on, or without a goal every item."""
    model = view.compiled.model
    if unknown := [item for item in items or () if item not in model.item_index]:
        raise Invalid(f"`goal` names items that the course lacks: {name_some(unknown)}.")
    marked = np.full(len(model.items), not items)
    marked[[model.item_index[item] for item in items or ()]] = True
    return marked | course_graph(model).below(marked) if items else marked


def _reason(view: StudentView, purpose: str, choice: Choice, chance: float | None, *, offered: bool) -> str:
    if choice.question is None or chance is None:
        if not offered:
            return "There is no question to choose from."
        if choice.settled:
            return _NOTHING_LEFT[purpose]
        return "Every question that could tell us more has just been answered." if purpose == "assess" else ""
    places = view.compiled.model.question_items(choice.question)
    about = listed([name_item(view.compiled, place).title for place in places])
    if purpose == "assess":
        return f"Of the questions on offer, this one on {about} should tell us most."
    if purpose == "review":
        return f"It brings back {about}, which was learnt earlier and is most at risk of fading."
    if view.progress.recheck[places].any():
        return f"It checks {about} again, since the student is stuck on an item that builds on it."
    return f"It practises {about}, with a {percent(chance)} chance of a right answer."
