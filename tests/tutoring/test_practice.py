"""Practice and review, as an LMS asks for them."""

import numpy as np
import pytest

from app.kit.times import DAY
from app.learner.advice.practice import RECHECK_AFTER
from tests.helpers import answer, post, refusal
from tests.server import ok
from tests.tutoring import learners
from tests.tutoring import simulated as sim

GRAPH = {"a": [], "b": ["a"], "c": ["b"], "x": []}


@pytest.fixture
def path(server, course_id):
    ok(server.admin.put(f"/v1/courses/{course_id}", json=sim.course_document(GRAPH)))
    return f"/v1/courses/{course_id}"


def ask(server, path, purpose="practise", **body):
    return ok(server.admin.post(f"{path}/students/ada/next", json={"purpose": purpose, **body}))


def practise(mark, *, given=(), most=200, **request):
    """The steps of one sitting on the chain 0, 1, 2 and a lone item 3. `mark` scores an item's question."""
    session, steps = learners.Session(learners.compile_graph([[], [0], [1], []])), []
    for place, (question, score) in enumerate(given):
        session.tell(question, score, learners.START + place)
    for now in range(learners.START + 100, learners.START + 100 + most):
        steps.append(session.ask(now, purpose="practise", **request))
        if steps[-1].done:
            return steps
        session.tell(steps[-1].question, mark(steps[-1].items[0]), now)
    raise AssertionError("Practice did not end.")


def items_of(steps):
    return "".join(step.items[0][1:] for step in steps if step.items)


def test_a_lucky_guess_is_confirmed_before_moving_on_and_the_gap_says_so(server, path):
    post(server.admin, path, answer("ada", "a/0", 1))
    assert ask(server, path)["items"] == ["a"]
    post(server.admin, path, *(answer("ada", f"b/{n}", 0) for n in range(3)))
    assert ask(server, path)["items"] == ["a"]
    assert "are secure" not in ok(server.admin.get(f"{path}/students/ada/items/b/gap"))["summary"]


@pytest.mark.parametrize(("extra", "stated"), [({"hints": 2}, {}), ({}, {"guess": 0.8})])
def test_hinted_or_guessable_answers_confirm_less(server, path, extra, stated):
    post(server.admin, path, *(answer("ada", f"a/{n}", 1, id=f"r{n}") for n in range(3)))
    assert ask(server, path, goal=["c"])["items"] == ["b"]
    questions = [{"id": f"a/{n}", "items": ["a"], **stated} for n in range(5)]
    ok(server.admin.post(f"{path}/questions", json={"questions": questions}))
    post(server.admin, path, *(answer("bo", f"a/{n}", 1, **extra) for n in range(3)))
    body = {"purpose": "practise", "goal": ["c"]}
    assert ok(server.admin.post(f"{path}/students/bo/next", json=body))["items"] == ["a"]


def test_a_stated_difficulty_decides_between_questions(server, path):
    questions = [{"id": f"a/{n}", "items": ["a"], "difficulty": 0.3 if n == 3 else 0.9} for n in range(5)]
    ok(server.admin.post(f"{path}/questions", json={"questions": questions}))
    assert ask(server, path, goal=["a"])["question"] == "a/3"
    unknown = server.admin.post(f"{path}/students/ada/next", json={"goal": ["nothing"]})
    assert "'nothing'" in refusal(unknown, 422)


def test_a_goal_is_reached_through_what_it_needs_and_nothing_else():
    steps = practise(lambda _: 1, goal=["i1"])
    assert "".join(dict.fromkeys(items_of(steps))) == "01"
    assert len(steps) <= 10 and "all secure" in steps[-1].reason


def test_a_stuck_student_has_the_prerequisite_rechecked_and_then_gets_a_teacher():
    steps = practise(lambda item: int(item != "i1"))
    called = next(place for place, step in enumerate(steps) if step.needs_teacher)
    assert steps[called].needs_teacher == ["i1"] and "A teacher is needed" in steps[called].reason
    assert "10" in items_of(steps[:called]) and items_of(steps[:called]).count("1") <= 15
    assert "2" not in items_of(steps) and "3" in items_of(steps)
    assert (steps[-1].done, steps[-1].needs_teacher) == (True, ["i1"])


def test_a_prerequisite_that_was_only_guessed_is_taken_up_again():
    steps = practise(lambda _: 0, given=[(f"i0/{n}", 1) for n in range(3)], goal=["i1"])
    assert items_of(steps).count("1") <= RECHECK_AFTER and steps[-1].needs_teacher == ["i0"]


def test_review_brings_back_the_longest_unseen_first_and_nothing_fresh_or_unlearnt(server, path):
    def on(day, item, score):
        return [answer("ada", f"{item}/{n}", score, at=f"{day}T09:0{n}:00Z") for n in range(4)]

    post(server.admin, path, *on("2026-01-05", "a", 1), *on("2026-01-05", "x", 0), *on("2026-04-01", "b", 1))
    assert ask(server, path, "review", at="2026-01-06")["done"]
    assert ask(server, path, "review", at="2026-05-01")["items"] == ["a"]
    post(server.admin, path, answer("ada", "a/4", 1, at="2026-05-01T09:00:00Z"))
    assert ask(server, path, "review", at="2026-05-01")["items"] == ["b"]
    post(server.admin, path, answer("ada", "b/4", 0, at="2026-05-01T09:01:00Z"))
    assert ask(server, path, "review", at="2026-05-01")["done"]
    assert ask(server, path, "review", at="2026-05-07")["items"] == ["b"]


def test_a_long_and_contradictory_past_gives_a_choice():
    session, rng = learners.Session(learners.compile_graph([[], [0], [0, 1]])), np.random.default_rng(0)
    session.records = records = learners.blank_records(20_000)
    records["at"] = learners.START + np.arange(len(records)) * DAY // 100
    records["question"] = rng.integers(30, size=len(records))
    records["score"] = records["question"] >= 10
    step = session.ask(int(records["at"][-1]) + DAY, purpose="practise")
    assert (step.items, step.needs_teacher) == (["i0"], ["i0"])
