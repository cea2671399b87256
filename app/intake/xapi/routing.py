"""Which of a key's courses each statement belongs to. An LMS has one xAPI address for its whole site."""

from collections import defaultdict
from operator import itemgetter
from typing import NamedTuple

from sqlalchemy import Connection, exists, select

from app.access.callers import Caller, within_reach
from app.courses.tables import courses, external_ids
from app.errors import NotFound
from app.evidence.history import IS_RECORD
from app.evidence.tables import evidence
from app.formats.xapi import Answered, Statement, Unused, Void
from app.intake.xapi.tables import met_lms_courses
from app.intake.xapi.undecided import FOLLOWED, hold_back_others, stop_following
from app.kit.db.database import chunks

# A statement for no course is noted in the inboxes of the newest courses, where set-up is still under way.
MAX_TOLD_OF_STRAYS = 20

_UNLISTED = "No course of this key lists this LMS course in its `external_ids`."
_UNNAMED = "The statement names no LMS course, and this key reaches several."

_FOLLOWS = exists().where(met_lms_courses.c.course_pk == courses.c.id, met_lms_courses.c.state == FOLLOWED)
_REACHED = select(courses.c.id, external_ids.c.external_id, _FOLLOWS).outerjoin(external_ids).distinct()


class Place(NamedTuple):
    batch: int
    position: int


Delivery = list[tuple[Place, Statement]]


def route(connection: Connection, caller: Caller, statements: Delivery) -> dict[int, Delivery]:
    reached, listing = _courses_of(connection, caller)
    if len(reached) == 1 and not listing:
        shown = hold_back_others(connection, reached[0], [statement for _, statement in statements])
        return {reached[0]: [(place, one) for (place, _), one in zip(statements, shown, strict=True)]}
    receivers = reached if len(reached) == 1 else sorted(set().union(*listing.values()))
    holders = _holders(connection, receivers, [s.target for _, s in statements if isinstance(s, Void)])

    deliveries: dict[int, Delivery] = defaultdict(list)
    for place, statement in statements:
        if isinstance(statement, Void) and statement.target in holders:
            found = holders[statement.target]
        elif statement.course is not None:
            found = listing.get(statement.course, [])
        elif isinstance(statement, Void) or len(reached) == 1:
            # A void that comes before its target must wait wherever the target may arrive.
            found = receivers
        elif isinstance(statement, Answered):
            # H5P names no course, so its content's own address may be listed instead.
            content = statement.question.partition("?subContentId=")[0]
            found = listing.get(statement.parent or content) or listing.get(content, [])
        else:
            found = []
        if not found:
            found, statement = reached[:MAX_TOLD_OF_STRAYS], _as_stray(statement)
        for course_pk in found:
            deliveries[course_pk].append((place, statement))
    return deliveries


def _courses_of(connection: Connection, caller: Caller) -> tuple[list[int], dict[str, list[int]]]:
    """The key's courses, newest first, and those that list each external id."""
    rows = connection.execute(_REACHED.where(within_reach(caller, courses.c.name))).all()
    if not rows:
        # A failure makes the sender keep its statements and try again, where success would lose them.
        raise NotFound("This key reaches no course. Create the course, and send the statements again.")
    listing = defaultdict(list)
    for course_pk, external_id, follows in sorted(rows, key=itemgetter(0)):
        if external_id is not None:
            listing[external_id].append(course_pk)
            if follows:  # It has only just been tied, and the old feed must end before the new one begins.
                stop_following(connection, course_pk)
    return sorted({row[0] for row in rows}, reverse=True), listing


def _holders(connection: Connection, course_pks: list[int], record_ids: list[str]) -> dict[str, list[int]]:
    holders = defaultdict(list)
    query = select(evidence.c.record_id, evidence.c.course_pk).distinct()
    for some in chunks(record_ids):
        among = evidence.c.course_pk.in_(course_pks) & evidence.c.record_id.in_(some)
        for record_id, course_pk in connection.execute(query.where(among, IS_RECORD)):
            holders[record_id].append(course_pk)
    return holders


def _as_stray(statement: Statement) -> Unused:
    if statement.course is not None:
        return Unused(statement.id, None, _UNLISTED, rejected=False, subject=statement.course)
    if isinstance(statement, Unused):
        return statement._replace(student=None)
    question = statement.question if isinstance(statement, Answered) else None
    return Unused(statement.id, None, _UNNAMED, rejected=False, subject=question)
