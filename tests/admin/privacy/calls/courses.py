from tests.admin.privacy.calls import OWNERS, READERS, TEACHERS, Call
from tests.admin.privacy.school import School
from tests.conftest import COURSE

SHEET = "id,title,prerequisites\nparts,Parts,\ncompare,Compare,parts\n"
MAP = "question,items\nq1,parts\n"
SPARE = School.spare_course


def network(school):
    return SPARE(school) | {"network": school.admin.get(f"{school.api}/network").text}


CALLS = {
    "GET /v1/courses": Call(READERS | {"lms"}),
    "GET /v1/courses/{course}": Call(READERS | {"lms"}),
    "PUT /v1/courses/{course}": Call(json=COURSE, prepare=SPARE),
    "DELETE /v1/courses/{course}": Call(OWNERS, prepare=SPARE),
    "GET /v1/courses/{course}/questions": Call(READERS | {"lms"}),
    "POST /v1/courses/{course}/questions": Call(
        TEACHERS | {"lms"}, json={"questions": [{"id": "{fresh}", "items": ["time"]}]}
    ),
    "POST /v1/courses/{course}/file": Call(file=SHEET, prepare=SPARE),
    "POST /v1/courses/{course}/network": Call(file="{network}", prepare=network),
    "POST /v1/courses/{course}/question-map": Call(file=MAP),
    "POST /v1/courses/{course}/copy": Call(json={"id": "{fresh}"}),
    "POST /v1/courses/{course}/items/{item}/rename": Call(json={"id": "halves"}, prepare=SPARE),
    "DELETE /v1/courses/{course}/questions/{question}": Call(prepare=SPARE),
    "GET /": Call(READERS | {"lms", "student"}),
    "GET /courses/{course}/results/{import_id}/report": Call(prepare=School.spare_import),
    "POST /courses/{course}/calibration-mode": Call(data={"calibration": "manual"}, prepare=SPARE),
    "POST /courses/{course}/setup/items/{item}": Call(data={"title": "Parts"}, prepare=SPARE),
    "POST /courses/{course}/setup/items/{item}/rename": Call(data={"onto": "parts"}, prepare=SPARE),
    "POST /courses/{course}/setup/items/{item}/remove": Call(prepare=SPARE),
    "POST /new-course": Call(data={"source": "typed", "title": "{fresh}", "items": "Parts"}),
    "POST /courses/{course}/file": Call(file=SHEET, prepare=SPARE),
    "POST /courses/{course}/title": Call(data={"title": "Renamed"}, prepare=SPARE),
    "POST /courses/{course}/typed-items": Call(data={"items": "Decimals"}, prepare=SPARE),
    "POST /courses/{course}/copy": Call(data={"title": "{fresh}"}),
    "POST /courses/{course}/delete": Call(OWNERS, data={"confirm": "{course}"}, prepare=SPARE),
    "POST /courses/{course}/questions": Call(data={"question-1": "{fresh}", "items-1": "time"}),
    "POST /courses/{course}/question-map": Call(file=MAP),
}
