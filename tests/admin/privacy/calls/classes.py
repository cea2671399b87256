from tests.admin.privacy.calls import READERS, Call
from tests.server import ok

API, PAGE = "/v1/courses/{course}", "/courses/{course}"
LESSON = {"item": "parts", "section": "own-section", "date": "2026-03-03"}


def lessons(school):
    ok(school.admin.post(f"{school.api}/reteachings", json=LESSON | {"section": "secret-section"}))
    return {"reteaching": str(ok(school.admin.post(f"{school.api}/reteachings", json=LESSON))["id"])}


CALLS = {
    f"GET {API}/students/{{student}}/progress": Call(READERS | {"lms"}),
    f"GET {API}/reteachings": Call(prepare=lessons),
    f"POST {API}/reteachings": Call(json=LESSON),
    f"DELETE {API}/reteachings/{{reteaching}}": Call(prepare=lessons),
    f"PUT {API}/left-out/{{question}}": Call(whole_course=True),
    f"DELETE {API}/left-out/{{question}}": Call(whole_course=True),
    f"GET {PAGE}/reteaching": Call(prepare=lessons),
    f"POST {PAGE}/reteachings": Call(data=LESSON),
    f"POST {PAGE}/reteachings/{{reteaching}}/delete": Call(prepare=lessons),
    f"POST {PAGE}/left-out": Call(
        data={"question": "q1", "item": "parts", "out": "false"}, whole_course=True
    ),
}
