"""Short ways to talk to a course."""

import numpy as np

from tests.server import ok, segment


def post(client, course, *records, **query):
    return ok(client.post(f"{course}/evidence", json={"evidence": records}, params=query))


def answer(student, question, score, minute=None, **more):
    at = {} if minute is None else {"at": f"2026-03-02T{9 + minute // 60:02}:{minute % 60:02}:00Z"}
    return {"student": student, "question": question, "score": score, **at, **more}


def mastery(client, course, student):
    return ok(client.get(f"{course}/students/{segment(student)}/mastery"))["items"]


def mastered(cell):
    return cell["E"] + cell["F"]


def assert_same_mastery(got, expected):
    assert got.keys() == expected.keys()
    for item, cell in got.items():
        np.testing.assert_allclose(
            [cell[s] for s in "EFAN"], [expected[item][s] for s in "EFAN"], rtol=0, atol=1e-9
        )
        assert (cell["level"], cell["evidence"]) == (expected[item]["level"], expected[item]["evidence"])


def refusal(response, status):
    """The detail of a problem document that must have this status."""
    assert response.status_code == status, f"{response.status_code}: {response.text[:1000]}"
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]
