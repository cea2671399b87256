from tests.admin.privacy.calls import READERS, Call

STUDENT = "/v1/courses/{course}/students/{student}"
TUTORS = READERS | {"lms"}

CALLS = {
    f"POST {STUDENT}/next": Call(TUTORS),
    f"GET {STUDENT}/predictions": Call(TUTORS),
    f"GET {STUDENT}/next-steps": Call(TUTORS),
    f"GET {STUDENT}/items/{{item}}/gap": Call(TUTORS),
    f"GET {STUDENT}/mastery/as-of": Call(TUTORS, params={"at": "2030-01-01T00:00:00Z"}),
}
