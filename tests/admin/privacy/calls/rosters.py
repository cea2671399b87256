from tests.admin.privacy.calls import Call
from tests.server import ok


def spare_roster(school):
    # A limited caller reaches only the rosters that were added under a limit like their own.
    limited = next(v for v in school.visitors if v.limited and v.key_id and v.role == "teacher")
    text = f"student,section\n{school.fresh()},own-section\n".encode()
    return {"roster_id": str(ok(limited.api.post(f"{school.api}/roster", files={"file": text}))["id"])}


CALLS = {
    "DELETE /v1/courses/{course}/rosters/{roster_id}": Call(prepare=spare_roster),
    "POST /courses/{course}/roster/{roster_id}/undo": Call(prepare=spare_roster),
}
