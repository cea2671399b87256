"""Advice for a class or one of its sections."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from app.evidence.reading import read_trails
from app.kit import times
from app.kit.db.database import Database
from app.kit.paging import Page
from app.learner.advice import classes as advice
from app.learner.advice.graph import course_graph
from app.learner.advice.links import items_of_records
from app.learner.advice.standing import Standing, count_standings, mastered
from app.tutoring.schemas.classes import (
    Distribution,
    Distributions,
    Group,
    Groups,
    NamedStudent,
    NeedsHelp,
    Reteach,
    ReteachItem,
    StuckItem,
    StudentInNeed,
)
from app.tutoring.schemas.students import StandingCounts
from app.tutoring.students import suspected_prerequisites
from app.tutoring.views import WHOLE, ClassView, by_state, find_item, name_item, page_of, to_counts
from app.tutoring.words import counted, is_or_are, listed

_MOST_ALSO = _MOST_STUCK = 5


def distributions(view: ClassView, *, item: str | None = None, page: Page = WHOLE) -> Distributions:
    compiled, figures = view.compiled, view.figures
    in_scope = [name for name in compiled.items if view.scope[compiled.model.item_index[name]]]
    names, cursor = page_of(in_scope if item is None else [item], page)
    counts, inferred = count_standings(figures.standing, axis=0), figures.inferred.sum(axis=0)
    found = []
    for place in (find_item(compiled, name) for name in names):
        assessed = len(view.students) - counts[place, Standing.NOT_ASSESSED]
        mean = view.totals[place] / assessed if assessed else None
        found.append(
            Distribution(
                **dict(name_item(compiled, place)),
                **dict(tally := to_counts(counts[place])),
                inferred=int(inferred[place]),
                probabilities=None if mean is None else by_state(mean),
                mastered=None if mean is None else float(mastered(mean)),
                summary=_tell_counts(tally),
            )
        )
    covered = np.count_nonzero(figures.evidence.any(axis=0) & view.scope)
    summary = f"Assessed so far: {covered:,} of {counted(len(in_scope), 'item')}."
    return Distributions(**_heading(view, summary), items=found, next=cursor)


def reteach(view: ClassView, *, limit: int = 10) -> Reteach:
    """With `since`, a student without a record on the item from then on counts as not assessed."""
    compiled, graph = view.compiled, course_graph(view.compiled.model)
    standing = view.scoped.standing * view.current
    ranked = advice.rank_for_reteaching(graph, view.figures.own, standing)
    weak, found = standing == Standing.WEAK, []
    for place in ranked[:limit]:
        tally = to_counts(count_standings(standing[:, place], axis=0))
        reason = _tell_counts(tally)
        start = advice.shared_prerequisite(graph, view.figures.standing[weak[:, place]], place)
        start_with = None if start is None else name_item(compiled, start)
        if start_with:
            reason += f" Start with its prerequisite “{start_with.title}”: most who are weak lack that too."
        if np.median(view.figures.evidence[view.current[:, place], place]) < 2:
            reason += " For most students this rests on a single record."
        found.append(
            ReteachItem(
                **dict(name_item(compiled, place)),
                **dict(tally),
                mastered=float(view.figures.mastered[view.current[:, place], place].mean()),
                students=_named(view, np.flatnonzero(weak[:, place])),
                start_with=start_with,
                reason=reason,
            )
        )
    since = None if view.since is None else times.to_datetime(view.since)
    if found:
        top = found[0]
        assessed = len(view.students) - top.not_assessed
        summary = (
            f"Reteach “{top.title}” first: {top.weak} of {assessed} assessed {is_or_are(top.weak)} weak."
        )
    elif standing.any():
        summary = "Nothing to reteach: nobody is weak on an item that was assessed."
    else:
        summary = f"Nothing has been assessed {'since then' if since else 'yet'}."
    return Reteach(**_heading(view, summary), since=since, items=found, item_count=len(ranked))


def groups(view: ClassView, *, limit: int = 8) -> Groups:
    graph = course_graph(view.compiled.model)
    left = (view.scoped.standing == Standing.WEAK).any(axis=1)
    found = []
    for group in advice.form_groups(graph, view.scoped, most=limit):
        left[group.students] = False
        about = name_item(view.compiled, group.item)
        also = [name_item(view.compiled, place) for place in sorted(group.also, key=graph.depth.__getitem__)]
        reason = f"These {len(group.students)} students are all weak on “{about.title}”"
        reason += f", and also on {listed([other.title for other in also])}." if also else "."
        members = _named(view, group.students)
        found.append(Group(**dict(about), students=members, also=also[:_MOST_ALSO], reason=reason))
    summary = "No two students are known to share a gap."
    if found:
        placed = sum(len(group.students) for group in found)
        summary = f"{placed} students share a gap with others, in {counted(len(found), 'group')}."
    return Groups(**_heading(view, summary), groups=found, ungrouped=_named(view, np.flatnonzero(left)))


def needs_help(database: Database, view: ClassView, *, limit: int = 20) -> NeedsHelp:
    """Students who are stuck despite practice, and those who are weak on much of what was assessed."""
    counts = count_standings(view.scoped.standing[:, view.scope], axis=1)
    behind, stuck = advice.is_behind(counts), _stuck(database, view)
    in_need = sorted(
        {*np.flatnonzero(behind).tolist(), *stuck},
        key=lambda row: (-len(stuck.get(row, ())), -counts[row, Standing.WEAK], row),
    )
    found = []
    for row in in_need[:limit]:
        tally, practised = to_counts(counts[row]), stuck.get(row, {})
        places = sorted(practised, key=lambda place: (-practised[place].answers, place))
        sentences = [
            f"Weak on {tally.weak} of {counted(tally.weak + tally.unclear + tally.secure, 'assessed item')}."
        ]
        if places:
            titles = [name_item(view.compiled, place).title for place in places]
            sentences.insert(0, f"Stuck on {listed(titles)} despite practice.")
        found.append(
            StudentInNeed(
                **dict(_named(view, [row])[0]),
                **dict(tally),
                stuck=[_stuck_item(view, row, place, practised[place]) for place in places[:_MOST_STUCK]],
                stuck_count=len(places),
                reason=" ".join(sentences),
            )
        )
    parts = [
        f"{counted(count, 'student')} {is_or_are(count)} {what}."
        for count, what in (
            (len(stuck), "stuck despite practice"),
            (int(behind.sum()), "weak on at least half of what was assessed"),
        )
        if count
    ]
    summary = " ".join(parts) or "Nobody is known to be stuck or far behind."
    return NeedsHelp(**_heading(view, summary), students=found, student_count=len(in_need))


def _stuck(database: Database, view: ClassView) -> dict[int, dict[int, advice.Practice]]:
    """By the student's row in the view, and then by item."""
    suspect, stuck = advice.maybe_stuck(view.scoped), {}
    rows = np.flatnonzero(suspect.any(axis=1)).tolist()
    ids = [view.students[row].pk for row in rows]
    with database.read() as connection:
        for row, (records, _) in zip(rows, read_trails(connection, view.compiled, ids), strict=True):
            places, items = items_of_records(view.compiled.model, records)
            practice = {
                item: advice.practice_in(records.take(places[items == item]))
                for item in np.flatnonzero(suspect[row]).tolist()
            }
            if found := {item: done for item, done in practice.items() if done.stuck}:
                stuck[row] = found
    return stuck


def _stuck_item(view: ClassView, row: int, place: int, practice: advice.Practice) -> StuckItem:
    suspects = suspected_prerequisites(view.compiled, view.figures.of(row), place, most=1)
    reason = f"Still weak after {practice.answers:,} answers, the latest scoring {practice.recent_score:.0%}."
    return StuckItem(
        **dict(name_item(view.compiled, place)),
        **practice._asdict(),
        mastered=view.figures.mastered[row, place],
        prerequisite=suspects[0] if suspects else None,
        reason=" ".join([reason, *(suspect.reason for suspect in suspects)]),
    )


def _heading(view: ClassView, summary: str) -> dict[str, Any]:
    return {"section": view.section, "class_size": len(view.students), "summary": summary}


def _named(view: ClassView, rows: Iterable[int]) -> list[NamedStudent]:
    students = (view.students[row] for row in rows)
    return [NamedStudent(student=s.id, name=s.display_name or s.id) for s in students]


def _tell_counts(tally: StandingCounts) -> str:
    if not (assessed := tally.weak + tally.unclear + tally.secure):
        return "Nobody has been assessed on it."
    told = (
        f"Of {counted(assessed, 'student')} assessed, {tally.weak} {is_or_are(tally.weak)} weak, "
        f"{tally.unclear} unclear and {tally.secure} secure."
    )
    missing = tally.not_assessed
    return f"{told} {missing} more {is_or_are(missing)} not assessed." if missing else told
