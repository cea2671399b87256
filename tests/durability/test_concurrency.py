from concurrent.futures import ThreadPoolExecutor

from tests.conftest import COURSE
from tests.durability.traffic import Traffic, all_evidence
from tests.helpers import answer, assert_same_mastery, mastery, post
from tests.server import ok


def test_racing_resends_are_accepted_once(server, course):
    batches = [[answer("ada", "q1", 1, n + k, id=f"r{n + k}") for k in range(5)] for n in range(20)] * 4
    with ThreadPoolExecutor(16) as pool:
        receipts = list(pool.map(lambda batch: post(server.admin, course, *batch), batches))
    assert sum(receipt["accepted"] for receipt in receipts) == 24
    assert mastery(server.admin, course, "ada")["parts"]["evidence"] == 24


def test_of_racing_claims_to_one_id_exactly_one_wins_and_neighbours_are_unharmed(server, course):
    def claim(n):
        batch = [answer("ada", "q1", n / 16, id="same"), answer(f"s{n}", "q1", 1, id=f"own{n}")]
        return server.admin.post(f"{course}/evidence", json={"evidence": batch}).status_code

    with ThreadPoolExecutor(16) as pool:
        statuses = list(pool.map(claim, range(16)))
    assert sorted(statuses) == [200] + [409] * 15
    assert [record["id"] for record in all_evidence(server.admin, course)] == [
        "same",
        f"own{statuses.index(200)}",
    ]


def test_writes_during_replacements_and_a_calibration_give_the_serial_result(server, course):
    traffic = Traffic(course)
    with traffic.flowing(server.admin, writers=3):
        for document in [{"items": COURSE["items"][:2]}, COURSE] * 2:
            traffic.wait_for(10)
            ok(server.admin.put(course, json=document))
        calibration = server.admin.post(f"{course}/calibration")
        traffic.wait_for(40)
    server.result(calibration)
    assert traffic.statuses.keys() == {200}
    traffic.check(server.admin, server.database_url)
    own = [record for record in all_evidence(server.admin, course) if record["student"] == "s0"]
    post(server.admin, course, *(record | {"student": "serial", "id": None} for record in own))
    assert_same_mastery(mastery(server.admin, course, "s0"), mastery(server.admin, course, "serial"))
