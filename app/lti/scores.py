"""Sending chapter scores to the LMS's gradebook. Only a teacher's request sends any."""

import asyncio
import hashlib
import math
from collections import Counter

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from app.access import audit
from app.access.callers import Caller
from app.courses.versions import lock_course
from app.errors import Conflict, Invalid, name_some
from app.intake.lms.class_list import listed_users
from app.jobs import queue
from app.jobs.schemas import JobStarted
from app.jobs.work import Job, Result
from app.kit.db.database import Database
from app.kit.outbound import Outbound, together
from app.learner.advice.marks import group_means
from app.lti import keys
from app.lti.contexts import Context, linked_context
from app.lti.messages import LINE_ITEM_SCOPE, RESULT_SCOPE, SCORE_SCOPE
from app.lti.platforms import load_platform
from app.lti.schemas import ScorePreview, ScoreRequest, StudentScores
from app.lti.services import LineItem, PlatformClient
from app.students.directory import find_students
from app.tutoring.classes.view import ClassView, Selection, read_class

MAXIMUM = 100
WARNING = (
    f"Each chapter becomes a column worth {MAXIMUM} points in the LMS's gradebook, where students can see "
    "it. The LMS may add those points to the course total, which changes students' grades. To keep them "
    "out, give the columns no weight there."
)


def can_send(context: Context) -> bool:
    return bool(context.line_items_url) and {LINE_ITEM_SCOPE, SCORE_SCOPE} <= set(context.scopes)


def preview(database: Database, course_pk: int) -> ScorePreview:
    return _scores_by_user(database, course_pk)[0]


def start_sending(database: Database, caller: Caller, course_pk: int, request: ScoreRequest) -> JobStarted:
    chapters = preview(database, course_pk).chapters
    if unknown := [chapter for chapter in request.chapters if chapter not in chapters]:
        raise Invalid(f"chapters: the course has no chapter {name_some(unknown)}.")

    def start(connection: Connection) -> JobStarted:
        course = lock_course(connection, course_pk)
        # Two at once could each find a column missing, and each make it.
        if queue.under_way(connection, "lti-scores", course_pk=course_pk):
            raise Conflict("Scores are being sent already. Wait until that has finished.")
        audit.record(
            connection,
            caller,
            "lms.send_scores",
            course=course.id,
            detail=f"{len(request.chapters)} chapters",
        )
        return queue.enqueue(
            connection, caller, "lti-scores", course_pk=course_pk, arguments=request.model_dump()
        )

    return database.write(start)


def run(job: Job) -> Result:
    assert job.course_pk is not None
    return asyncio.run(_send(job, job.course_pk))


def _scores_by_user(database: Database, course_pk: int) -> tuple[ScorePreview, dict[str, dict[str, int]]]:
    """Only for students whom the LMS lists, since it has no row for any other."""
    with database.read() as connection:
        context = linked_context(connection, course_pk)
        users = listed_users(connection, course_pk, load_platform(connection, context.platform_id).issuer)
        students = find_students(connection, course_pk, users)
        view = read_class(connection, course_pk, Selection())
    if not can_send(context):
        raise Conflict(
            "The LMS does not let this tool make gradebook columns. Ask the LMS's admin to turn on "
            "Assignment and Grade Services with column management, then open the activity again."
        )
    chapters, chapter_of = _chapters(view)
    in_lms, rows = {student.pk for student in students.values()}, {}
    for row in view.register:
        if (student := view.students[row]).pk in in_lms:
            cells = view.cells_of(row)
            means = group_means(chapter_of[cells["item"]], cells["expected"], len(chapters)).tolist()
            scores = {
                c: round(MAXIMUM * m) for c, m in zip(chapters, means, strict=True) if not math.isnan(m)
            }
            rows[student.pk] = StudentScores(student=student.id, name=view.names[row].name, scores=scores)
    by_user = {
        users[name]: rows[student.pk].scores for name, student in students.items() if student.pk in rows
    }
    return ScorePreview(warning=WARNING, chapters=chapters, students=list(rows.values())), by_user


def _chapters(view: ClassView) -> tuple[list[str], NDArray[np.int64]]:
    """The chapters in the course's order, and the number of each item's."""
    items = view.compiled.items
    rest = "Other items" if any(item.chapter for item in items.values()) else "Overall"
    numbers = {name: n for n, name in enumerate(dict.fromkeys(i.chapter or rest for i in items.values()))}
    return list(numbers), np.array(
        [numbers[items[i].chapter or rest] for i in view.compiled.model.items], np.int64
    )


async def _send(job: Job, course_pk: int) -> Result:
    by_user = _scores_by_user(job.database, course_pk)[1]
    with job.database.read() as connection:
        context = linked_context(connection, course_pk)
        platform = load_platform(connection, context.platform_id)
    assert context.line_items_url
    scopes = [scope for scope in (LINE_ITEM_SCOPE, RESULT_SCOPE, SCORE_SCOPE) if scope in context.scopes]
    counts = Counter(columns_added=0, sent=0, unchanged=0, cleared=0, not_assessed=0, refused=0)
    chapters = list(dict.fromkeys(job.arguments["chapters"]))
    async with Outbound(platform.origins) as outbound:
        client = PlatformClient(outbound, platform, keys.signing_key(job.database), scopes)
        columns = {item.resourceId: item for item in await client.line_items(context.line_items_url)}
        for done, chapter in enumerate(chapters):
            scores = {user: some.get(chapter) for user, some in by_user.items()}
            resource_id = f"masterymap-{hashlib.sha256(chapter.encode()).hexdigest()[:16]}"
            column, standing = columns.get(resource_id), {}
            if column and RESULT_SCOPE in scopes:
                standing = await _standing_scores(client, column)
            if not column and any(score is not None for score in scores.values()):
                label = f"Mastery: {chapter}"[:250]
                column = await client.add_line_item(
                    context.line_items_url, label=label, resource_id=resource_id, maximum=MAXIMUM
                )
                counts["columns_added"] += 1
            counts.update(
                await together(_send_one(client, column, u, s, standing.get(u)) for u, s in scores.items())
            )
            job.progress((done + 1) / len(chapters))
    return dict(counts)


async def _standing_scores(client: PlatformClient, column: LineItem) -> dict[str, float]:
    return {
        result.userId: round(MAXIMUM * result.resultScore / (result.resultMaximum or 1), 3)
        for result in await client.results(column)
        if result.resultScore is not None
    }


async def _send_one(
    client: PlatformClient, column: LineItem | None, user: str, score: float | None, standing: float | None
) -> str:
    """What came of it, as a name in the job's result."""
    if column is None or score == standing:
        return "not_assessed" if score is None else "unchanged"
    if not await client.send_score(column, user, score, MAXIMUM):
        return "refused"
    return "cleared" if score is None else "sent"
