"""Who needs help: a short list, the most pressing first."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from app.learner.advice import classes as advice
from app.learner.advice.standing import Figures, Indices
from app.learner.records import Records
from app.tutoring.classes.cache import remembered
from app.tutoring.classes.schemas import NeedsHelp, StuckItem, StudentInNeed
from app.tutoring.classes.view import ClassView
from app.tutoring.students import suspected_prerequisites
from app.tutoring.views import name_item, to_counts
from app.tutoring.words import counted, is_or_are, listed

_MOST_STUCK = 5


def needs_help(connection: Connection, view: ClassView, *, limit: int = 20) -> NeedsHelp:
    stuck = _stuck(connection, view)
    stuck_counts = np.array([len(stuck.get(row, ())) for row in range(len(view.students))], np.int64)
    in_need = advice.rank_for_help(view.student_counts, stuck_counts).tolist()
    short = in_need[: advice.short_list_length(len(view.students))]
    found = [
        _entry(connection, view, row, records, stuck.get(row, []))
        for row, records in zip(short[:limit], view.records(connection, short[:limit]), strict=True)
    ]
    others = int(advice.is_behind(view.student_counts[in_need[len(short) :]]).sum())
    summary = "Nobody is known to be stuck or far behind."
    if short:
        summary = f"{counted(len(short), 'student')} {'needs' if len(short) == 1 else 'need'} help most."
    if others:
        summary += f" {others:,} more {is_or_are(others)} weak on at least half of what was assessed."
    return NeedsHelp(**view.heading(summary), students=found, student_count=len(short), others=others)


def _stuck(connection: Connection, view: ClassView) -> dict[int, list[int]]:
    """The items on which each row's student is stuck."""
    suspects = np.flatnonzero(
        advice.maybe_stuck(view.cells, view.item_counts) & view.scope[view.cells["item"]]
    )
    weak = set(zip(view.rows[suspects].tolist(), view.cells["item"][suspects].tolist(), strict=True))
    rows = sorted({row for row, _ in weak})

    def work_out(places: Sequence[int]) -> list[Indices]:
        trails = view.records(connection, [rows[place] for place in places])
        return [advice.fruitless_practice(view.compiled.model, records) for records in trails]

    dates = (view.selection.since, view.selection.at)
    practised = remembered([("practice", view.keys[row], dates) for row in rows], work_out)
    return {
        row: [item for item in items.tolist() if (row, item) in weak]
        for row, items in zip(rows, practised, strict=True)
    }


def _entry(
    connection: Connection, view: ClassView, row: int, records: Records, stuck: list[int]
) -> StudentInNeed:
    tally, shown = to_counts(view.student_counts[row]), []
    reason = f"Weak on {tally.weak} of {counted(tally.weak + tally.unclear + tally.secure, 'assessed item')}."
    if stuck:
        figures = view.figures(connection, row, records)
        shown = [_stuck_item(view, figures, records, place) for place in stuck[:_MOST_STUCK]]
        titles = [name_item(view.compiled, place).title for place in stuck]
        reason = f"Stuck on {listed(titles)} despite practice. {reason}"
    return StudentInNeed(
        **dict(view.names[row]), **dict(tally), stuck=shown, stuck_count=len(stuck), reason=reason
    )


def _stuck_item(view: ClassView, figures: Figures, records: Records, place: int) -> StuckItem:
    practice = advice.practice_on(view.compiled.model, records, place)
    suspects = suspected_prerequisites(view.compiled, figures, place, most=1)
    reason = (
        f"Still weak after {practice.answers:,} answers on {practice.days:,} days, "
        f"the latest scoring {practice.recent_score:.0%}."
    )
    return StuckItem(
        **dict(name_item(view.compiled, place)),
        answers=practice.answers,
        sittings=practice.days,
        recent_score=practice.recent_score,
        mastered=figures.mastered[place],
        prerequisite=suspects[0] if suspects else None,
        reason=" ".join([reason, *(suspect.reason for suspect in suspects)]),
    )
