"""What to teach again."""

import numpy as np
from sqlalchemy import Connection

from app.kit.paging import Page
from app.learner.advice.classes import rank_for_reteaching, reteaching_need, weak_prerequisite
from app.learner.advice.graph import course_graph
from app.learner.advice.standing import Standing, mastered
from app.tutoring.classes.lists import students_on
from app.tutoring.classes.reteachings import last_retaught
from app.tutoring.classes.schemas import Reteach, ReteachItem
from app.tutoring.classes.view import ClassView
from app.tutoring.questions import suspect_questions
from app.tutoring.views import name_item, page_of, to_counts
from app.tutoring.words import is_or_are, listed, tell_counts


def ranked_items(view: ClassView) -> list[int]:
    ranked = rank_for_reteaching(course_graph(view.compiled.model), view.cells, view.item_counts)
    return [int(place) for place in ranked[view.scope[ranked]]]


def reteach(connection: Connection, view: ClassView, *, page: Page) -> Reteach:
    compiled, ranked = view.compiled, ranked_items(view)
    places, cursor = page_of(ranked, page, cursor=compiled.model.items.__getitem__)
    suspects, retaught = suspect_questions(connection, compiled), last_retaught(connection, view)
    found = []
    for place in places:
        item = compiled.model.items[place]
        doubted = [suspect.question for suspect in suspects if item in suspect.items]
        found.append(_entry(view, place, doubted).model_copy(update={"retaught": retaught.get(item)}))
    if ranked:
        title, top = name_item(compiled, ranked[0]).title, to_counts(view.item_counts[ranked[0]])
        assessed = len(view.students) - top.not_assessed
        summary = f"Reteach “{title}” first: {top.weak} of {assessed} assessed {is_or_are(top.weak)} weak"
        summary += f" and {top.unclear} unclear." if top.unclear else "."
    elif view.scope[view.cells["item"]].any():
        summary = "Nothing to reteach: nobody is weak on an item that was assessed."
    else:
        summary = f"Nothing has been assessed {'yet' if view.selection.since is None else 'since then'}."
    return Reteach(**view.heading(summary), items=found, item_count=len(ranked), next=cursor)


def _entry(view: ClassView, place: int, doubted: list[str]) -> ReteachItem:
    on_item = np.flatnonzero(view.cells["item"] == place)
    cells, rows, tally = view.cells[on_item], view.rows[on_item], to_counts(view.item_counts[place])
    chances = mastered(cells["probabilities"])
    start = weak_prerequisite(course_graph(view.compiled.model), view.standing, place)
    start_with = None if start is None else name_item(view.compiled, start)
    named = students_on(
        view, view.compiled.model.items[place], rows[cells["standing"] != Standing.SECURE].tolist()
    )
    sentences = [tell_counts(tally)]
    if doubted:
        sentences.append(f"Check the answer key of {listed(doubted)} before you reteach it.")
    if start_with:
        sentences.append(f"Start with its prerequisite “{start_with.title}”: the class is weak on that too.")
    if np.median(cells["evidence"]) < 2:
        sentences.append("For most students this rests on a single record.")
    return ReteachItem(
        **dict(name_item(view.compiled, place)),
        **dict(tally),
        lacking=(1 - chances).sum(),
        need=reteaching_need(cells, view.item_counts)[place],
        mastered=chances.mean(),
        expected=cells["expected"].mean(),
        students=sorted(named, key=lambda one: (one.standing != "weak", round(one.mastered or 0, 9))),
        start_with=start_with,
        suspect_questions=doubted,
        retaught=None,
        reason=" ".join(sentences),
    )
