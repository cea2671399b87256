"""Questions that are made of others, such as an Open edX problem with several parts, or an H5P set.

Senders report a container's total as if it were one more answer. Only its parts may count.
"""

import threading
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cachetools import LRUCache, cached
from sqlalchemy import Connection, select

from app.access.callers import Caller
from app.courses.questions import Description, describe_questions
from app.courses.tables import questions
from app.courses.versions import Course, get_course
from app.evidence.amendments import statements_on, withdraw_statements
from app.formats.xapi import Answered, h5p_content
from app.kit import times
from app.kit.fields import is_id


class Structure(NamedTuple):
    containers: set[str]
    copied: set[str]  # questions that came under two parents, neither of which holds the other


def describe_structure(
    connection: Connection, caller: Caller, course_pk: int, answers: Sequence[Answered]
) -> Structure:
    """Store the questions' wording and parents, and withdraw totals that came before their parts."""
    known, before_now = _stored_parents(connection, get_course(connection, course_pk))
    parents: dict[str, str] = {}
    descriptions: dict[str, Description] = {}
    copied = set()
    for answer in answers:
        question, parent = answer.question, answer.parent if answer.parent and is_id(answer.parent) else None
        before, content = parents.get(question) or known.get(question), h5p_content(question)
        if parent and before not in (None, parent, content) and parent != content:
            copied.add(question)
            continue
        if parent and (before is None or parent != content):
            parents[question] = parent
            # A statement names only its immediate parent, but a set within content is part of that content.
            if (outer := h5p_content(parent)) and parent not in known:
                parents.setdefault(parent, outer)
        descriptions[question] = Description(answer.text)
    for question, parent in parents.items():
        descriptions[question] = descriptions.get(question, Description())._replace(parent=parent)

    if new := set(parents.values()) - before_now:
        # The parts of a total that is much older are lost, or it was given before the question had any.
        first = min(times.to_microseconds(a.at) if a.at else times.now() for a in answers if a.parent)
        totals = statements_on(connection, course_pk, list(new)[:5000], since=first - times.DAY)
        withdraw_statements(connection, caller, course_pk, totals)
    describe_questions(connection, course_pk, dict.fromkeys(new, Description()) | descriptions)
    return Structure(before_now | new, copied)


@cached(LRUCache(64), key=lambda _, course: course, lock=threading.Lock())
def _stored_parents(connection: Connection, course: Course) -> tuple[Mapping[str, str], set[str]]:
    """Each part's parent, and all the parents. A change to them gives the course a new version."""
    query = select(*questions.c["name", "parent"]).where(
        questions.c.course_pk == course.pk, questions.c.parent.is_not(None)
    )
    parents: dict[str, str] = dict(connection.execute(query).all())
    return parents, set(parents.values())
