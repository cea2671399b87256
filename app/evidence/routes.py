from typing import Any

from fastapi import Request, Response
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from app.access.callers import require_role
from app.access.dependencies import CoursePk, CurrentCaller, Db, Paging, database_for
from app.access.guard import allow, api_router
from app.courses.compiled import load_compiled
from app.errors import validated
from app.evidence import amendments, reading
from app.evidence.log import Outcome, Submission
from app.evidence.posting import post_evidence, post_within_limit
from app.evidence.records import Record
from app.evidence.schemas import EvidenceBody, EvidencePage, RecordDocument
from app.kit.fields import Id
from app.kit.http.replies import JsonReply
from app.mastery import reports
from app.mastery.schemas import StudentMastery
from app.students.directory import find_students

router = api_router("/v1/courses/{course}/evidence", "Evidence")


class Receipt(BaseModel):
    accepted: int
    duplicates: int = Field(description="Records that changed nothing: known answers, and those in `erased`.")
    held: int = Field(description="Stored, and counting from the moment their question is mapped.")
    erased: int = Field(0, description="Records of erased students, which were not stored.")
    mastery: dict[str, StudentMastery] | None = None


# FastAPI's reading of a body and of parameters would cost the busiest route a third of its rate, so
# that route reads its request itself, and tells OpenAPI here what it takes.
_TAKES = {
    "parameters": [
        {"name": "course", "in": "path", "required": True, "schema": {"type": "string", "examples": ["cpp"]}},
        {
            "name": "mastery",
            "in": "query",
            "description": "Also give the mastery of the records' students.",
            "schema": {"type": "boolean", "default": False},
        },
    ],
    "requestBody": {
        "required": True,
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/EvidenceBody"}}},
    },
}
_LONG_BODY = 20_000


class _Options(BaseModel):
    mastery: bool = False


def _read_records(sent: Any) -> list[Record]:
    return validated(EvidenceBody, sent).to_records()


@router.post("", openapi_extra=allow("teacher", "lms", "feed") | _TAKES, response_model=Receipt)
async def add_evidence(request: Request) -> Response:
    """Store up to 10,000 records, all or nothing. The reply comes once they are durable."""
    database, course_pk, sent = database_for(request), request.state.course_pk, await request.json()
    mastery = bool(request.scope["query_string"]) and validated(_Options, dict(request.query_params)).mastery
    caller = request.state.caller
    if mastery:
        require_role(caller, ["teacher", "lms"])
    is_long = len(await request.body()) > _LONG_BODY
    records = await run_in_threadpool(_read_records, sent) if is_long else _read_records(sent)
    names = dict.fromkeys(record.student for record in records)
    if mastery and len(names) > reports.ALWAYS_FITS:
        await run_in_threadpool(reports.check_size, database, course_pk, students=len(names))
    submission = Submission(caller, course_pk, records)
    if caller.is_limited:
        outcomes = await run_in_threadpool(post_within_limit, database, submission)
    else:
        outcomes = await post_evidence(database, submission)
    accepted, held = (
        outcomes.count(Outcome.ACCEPTED) + outcomes.count(Outcome.REGRADED),
        outcomes.count(Outcome.HELD),
    )
    receipt: dict[str, object] = {
        "accepted": accepted,
        "duplicates": len(outcomes) - accepted - held,
        "held": held,
    }
    if erased := outcomes.count(Outcome.ERASED):
        receipt["erased"] = erased
    if mastery:
        receipt["mastery"] = await run_in_threadpool(reports.mastery_by_name, database, course_pk, names)
    return JsonReply(receipt)


@router.get("", openapi_extra=allow("teacher"), response_model_exclude_unset=True)
def list_evidence(course_pk: CoursePk, database: Db, page: Paging, student: Id | None = None) -> EvidencePage:
    """The records in force, held ones included, in the order in which they were stored."""
    with database.read() as connection:
        compiled = load_compiled(connection, course_pk)
        if student is None:
            return reading.list_evidence(connection, compiled, page=page)
        if found := find_students(connection, course_pk, [student]):
            return reading.list_evidence(connection, compiled, student_pk=found[student].pk, page=page)
        return EvidencePage(evidence=[], next=None)


@router.put("/{record}", openapi_extra=allow("teacher", "lms"), response_model_exclude_unset=True)
def correct_record(
    record: Id, document: RecordDocument, course_pk: CoursePk, database: Db, caller: CurrentCaller
) -> RecordDocument:
    """Replace a stored record, which keeps its time if `at` is absent."""
    sent = document.to_record()
    stored = database.write(
        lambda connection: amendments.correct_record(connection, caller, course_pk, record, sent)
    )
    return RecordDocument.from_record(stored)


@router.delete("/{record}", status_code=204, openapi_extra=allow("teacher", "lms"))
def void_record(record: Id, course_pk: CoursePk, database: Db, caller: CurrentCaller) -> None:
    """Void a record for good: sending it again does not bring it back."""
    database.write(lambda connection: amendments.void_record(connection, caller, course_pk, record))
