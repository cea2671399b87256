from tests.admin.privacy.calls import READERS, Call

ANSWER = {"student": "anyone", "question": "q1", "score": 1}

CALLS = {
    "GET /v1/courses/{course}/students/{student}/mastery": Call(READERS | {"lms", "student"}),
    "POST /v1/courses/{course}/replay": Call(READERS, json={"evidence": [ANSWER]}),
    "POST /v1/courses/{course}/calibration": Call(),
    "POST /v1/courses/{course}/calibration/{version}/activation": Call(),
    "POST /courses/{course}/calibration": Call(),
    "POST /courses/{course}/calibration/automatic": Call(),
    "POST /courses/{course}/calibration/{version}/activation": Call(),
}
