from tests.admin.privacy.calls import READERS, Call

STUDENT = "/v1/courses/{course}/students/{student}"
TUTORS = READERS | {"lms", "student"}

CALLS = {
    "GET /me": Call(frozenset({"student"})),
    f"POST {STUDENT}/next": Call(TUTORS),
    f"GET {STUDENT}/predictions": Call(READERS | {"lms"}),
    f"GET {STUDENT}/items/{{item}}/explanation": Call(TUTORS),
    f"GET {STUDENT}/items/{{item}}/history": Call(TUTORS),
    f"GET {STUDENT}/history": Call(TUTORS),
    f"GET {STUDENT}/next-steps": Call(TUTORS),
    f"GET {STUDENT}/items/{{item}}/gap": Call(TUTORS),
    f"GET {STUDENT}/mastery/as-of": Call(TUTORS, params={"at": "2030-01-01T00:00:00Z"}),
}
