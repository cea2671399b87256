from tests.admin.privacy.calls import OPEN, TEACHERS, Call
from tests.admin.privacy.school import School

SENDERS = TEACHERS | {"lms"}
ANSWER = {"student": "{student}", "question": "q1", "score": 1}
STATEMENT = {
    "actor": {"mbox": "mailto:{fresh}@example.org"},
    "verb": {"id": "http://adlnet.gov/expapi/verbs/answered"},
    "object": {"id": "https://quiz.example.org/q/1"},
    "result": {"score": {"scaled": 1}},
}
SPARE = School.spare_record

CALLS = {
    "POST /v1/courses/{course}/evidence": Call(SENDERS | {"feed"}, json={"evidence": [ANSWER]}),
    "PUT /v1/courses/{course}/evidence/{record}": Call(SENDERS, json=ANSWER, prepare=SPARE),
    "DELETE /v1/courses/{course}/evidence/{record}": Call(SENDERS, prepare=SPARE),
    "GET /xapi/about": OPEN,
    "POST /xapi/statements": Call(SENDERS | {"feed"}, whole_course=True, json=STATEMENT),
    "PUT /xapi/statements": Call(
        SENDERS | {"feed"}, whole_course=True, json=STATEMENT, params={"statementId": "{fresh}"}
    ),
    "POST /courses/{course}/students/{student}/ratings": Call(data={"item": "parts", "state": "E"}),
    "POST /courses/{course}/students/{student}/corrections": Call(
        data={"record": "{record}", "question": "q1", "percent": "50"}, prepare=SPARE
    ),
    "POST /courses/{course}/students/{student}/voids": Call(data={"record": "{record}"}, prepare=SPARE),
}
