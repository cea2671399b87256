"""Where a class stands on each item, who shares a gap, and what is due for review."""

from collections.abc import Sequence

import numpy as np

from app.kit import times
from app.kit.paging import Page
from app.learner.advice.classes import form_groups
from app.learner.advice.graph import course_graph
from app.learner.advice.marks import group_means
from app.learner.advice.standing import Standing, mastered
from app.tutoring.classes.schemas import (
    Distribution,
    Distributions,
    Group,
    Groups,
    Review,
    ReviewItem,
    StudentOnItem,
)
from app.tutoring.classes.view import ClassView
from app.tutoring.views import WHOLE, by_state, find_item, name_item, page_of, to_counts
from app.tutoring.words import STANDINGS, counted, listed, tell_counts

_MOST_ALSO = 5


def distributions(view: ClassView, *, item: str | None = None, page: Page = WHOLE) -> Distributions:
    in_scope = [name for name in view.compiled.items if view.scope[view.compiled.model.item_index[name]]]
    names, cursor = page_of(in_scope if item is None else [item], page)
    found = list(describe_items(view, names).values())
    return Distributions(**view.heading(coverage(view)), items=found, next=cursor)


def coverage(view: ClassView) -> str:
    assessed = view.item_counts[view.scope, Standing.NOT_ASSESSED] < len(view.students)
    return f"Assessed so far: {assessed.sum():,} of {counted(len(assessed), 'item')}."


def describe_items(view: ClassView, items: Sequence[str]) -> dict[str, Distribution]:
    places, size = np.array([find_item(view.compiled, item) for item in items], np.int64), len(view.scope)
    on, cells = view.cells["item"].astype(np.int64), view.cells
    means = np.column_stack([group_means(on, state, size) for state in cells["probabilities"].T])
    expected, stale = (
        group_means(on, cells["expected"], size),
        np.bincount(on[cells["stale"]], minlength=size),
    )
    inferred = sum((row[places] > 0 for row in view.inferred), np.zeros(len(places), np.int64))
    found = {}
    for item, place, guessed in zip(items, places.tolist(), inferred.tolist(), strict=True):
        tally = to_counts(view.item_counts[place])
        assessed = tally.not_assessed < len(view.students)
        found[item] = Distribution(
            **dict(name_item(view.compiled, place)),
            **dict(tally),
            inferred=guessed,
            stale=int(stale[place]),
            probabilities=by_state(means[place]) if assessed else None,
            mastered=float(mastered(means[place])) if assessed else None,
            expected=expected[place] if assessed else None,
            summary=tell_counts(tally),
        )
    return found


def students_on(view: ClassView, item: str, rows: Sequence[int] | None = None) -> list[StudentOnItem]:
    """Where these rows' students, or else all, stand on an item."""
    place = find_item(view.compiled, item)
    on_item = view.cells["item"] == place
    chances = dict(
        zip(view.rows[on_item].tolist(), mastered(view.cells["probabilities"][on_item]).tolist(), strict=True)
    )
    return [
        StudentOnItem(
            **vars(view.names[row]),
            standing=STANDINGS[view.standing[row, place]],
            mastered=chances.get(row, view.inferred[row][place] / 100 or None),
        )
        for row in (view.register if rows is None else rows)
    ]


def groups(view: ClassView, *, limit: int = 8) -> Groups:
    graph, weak = course_graph(view.compiled.model), (view.standing == Standing.WEAK) & view.scope
    left, found = weak.any(axis=1), []
    for group in form_groups(graph, weak, most=limit):
        left[group.students] = False
        about = name_item(view.compiled, group.item)
        also = [name_item(view.compiled, place) for place in sorted(group.also, key=graph.depth.__getitem__)]
        reason = f"These {len(group.students)} students are all weak on “{about.title}”"
        reason += f", and also on {listed([other.title for other in also])}." if also else "."
        found.append(
            Group(**dict(about), students=view.named(group.students), also=also[:_MOST_ALSO], reason=reason)
        )
    summary = "No two students are known to share a gap."
    if found:
        placed = sum(len(group.students) for group in found)
        summary = f"{placed} students share a gap with others, in {counted(len(found), 'group')}."
    return Groups(**view.heading(summary), groups=found, ungrouped=view.named(np.flatnonzero(left)))


def review(view: ClassView, *, page: Page = WHOLE) -> Review:
    """Items on which students were secure when last seen, and are no longer because time has passed."""
    cells, size, model = view.cells, len(view.scope), view.compiled.model
    due = np.flatnonzero(cells["due"] & view.scope[cells["item"]])
    on = cells["item"][due]
    counts = np.bincount(on, minlength=size)
    ranked = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
    places, cursor = page_of(ranked, page, cursor=model.items.__getitem__)
    found = [
        ReviewItem(
            **dict(name_item(view.compiled, place)),
            students=view.named(view.rows[due[on == place]]),
            was_secure=counts[place] + view.item_counts[place, Standing.SECURE],
            last_seen=times.to_datetime(
                int(np.quantile(cells["last_seen"][due[on == place]], 0.5, method="lower"))
            ),
        )
        for place in places
    ]
    summary = "Nothing that was secure has faded."
    if ranked:
        first, students = name_item(view.compiled, ranked[0]).title, counted(counts[ranked[0]], "student")
        summary = f"Review “{first}” first: it has faded for {students}."
    return Review(**view.heading(summary), items=found, item_count=len(ranked), next=cursor)
