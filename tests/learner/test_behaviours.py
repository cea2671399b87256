"""What a teacher must find true of a lone student, on generated and real curricula, exact and approximate."""

from functools import cache

import numpy as np
import pytest

from app.learner.course import Item
from app.learner.fitting.calibrate import fit
from app.learner.model import build_model
from app.learner.records import blank_records
from tests.learner.courses import (
    DIAMOND,
    HOURS,
    answers,
    curriculum_items,
    mastered,
    mixed_records,
    observations,
    probabilities,
    questions_on,
    simulate,
    true_model,
    wide,
)

REAL = [
    *("metacademy-linear-algebra", "common-core-6-8", "alcpl-precalculus", "junyi-hiercdf"),
    *("common-core-k5", "common-core", "metacademy"),
]
GENERATED = {"diamond": DIAMOND, "wide": wide()}
LONE = Item("~lone")


@cache
def course(name):
    """Items, questions and parameters. The last item by id is connected to nothing."""
    source = name.removeprefix("calibrated ")
    items = [*(GENERATED.get(source) or curriculum_items(source)), LONE]
    rng = np.random.default_rng(0)
    questions = questions_on(items, 1)
    for n in range(len(items)):
        questions[f"several/{n}"] = [items[i].id for i in rng.permutation(len(items))[: rng.integers(2, 5)]]
    if source == name:
        return items, questions, None
    histories = simulate(true_model(items, questions, rng), rng, students=200, answers=10)
    for n, (own, _, _) in enumerate(histories):
        own["score"][: n % 6] = n % 2  # Students differ in general ability too.
        own["at"] = np.arange(len(own)) * 20 * HOURS
    return items, questions, fit(build_model(items, questions), histories).stored()


@pytest.fixture(params=[*GENERATED, *REAL])
def model(request):
    return build_model(*course(request.param))


@pytest.fixture(
    params=[*GENERATED, *REAL, "calibrated diamond", "calibrated wide", "calibrated common-core-k5"]
)
def any_course(request):
    return course(request.param)


def some_items(model):
    return np.random.default_rng(1).permutation(len(model.items))[:40]


def children(model, item):
    return [child for child, before in enumerate(model.prerequisites) if item in before]


def test_the_generated_course_is_too_wide_for_exact_inference():
    assert not build_model(*course("wide")).exact


def test_1_before_any_evidence(model):
    mastery = model.mastery([model.overlay(answers())])
    assert 0.1 < mastery.probabilities.min() <= mastery.probabilities.max() < 0.5
    assert (mastery.level == -1).all()
    assert not mastery.inferred.any()


def test_2_and_3_five_answers_settle_an_item_and_move_its_neighbours(model):
    (prior,) = mastered(model, answers())
    for item in some_items(model):
        right, half, wrong = mastered(model, *(answers((item, [score] * 5)) for score in (1, 0.5, 0)))
        assert wrong[item] <= 0.2 < half[item] < 0.8 <= right[item]
        assert (right > prior + 1e-6)[list(model.prerequisites[item])].all()
        assert (wrong < prior - 1e-6)[children(model, item)].all()
        assert item == len(prior) - 1 or right[-1] == wrong[-1] == prior[-1]


def test_4_a_right_answer_never_does_worse_than_a_wrong_one_anywhere_in_a_history(any_course):
    model, rng = build_model(*any_course), np.random.default_rng(2)
    for _ in range(6):
        right = mixed_records(model, 80, rng)
        for place in rng.permutation(np.flatnonzero(right["score"] >= 0))[:6]:
            wrong = right.copy()
            right["score"][place], wrong["score"][place] = 1, 0
            item = right["item"][place]
            own = [item] if item >= 0 else model.question_items(right["question"][place])
            better, worse = mastered(model, right, wrong)
            assert (better >= worse - 1e-9)[own].all()


def test_5_students_learn(model):
    (prior,) = mastered(model, answers())
    for item in some_items(model):
        turnaround = (item, [0] * 30 + [1] * 8)
        others = [(other, [0] * 3) for other in range(len(prior)) if other != item]
        learnt, against_the_odds, slipped = mastered(
            model, answers(turnaround), answers(*others, turnaround), answers((item, [1] * 8 + [0]))
        )
        assert min(learnt[item], against_the_odds[item]) >= 0.7
        assert (learnt > prior)[list(model.prerequisites[item])].all()
        assert slipped[item] >= 0.6


def test_6_only_the_records_and_their_times_matter(any_course):
    items, questions, parameters = any_course
    model, rng = build_model(*any_course), np.random.default_rng(3)
    records = mixed_records(model, 300, rng)
    expected = probabilities(model, records)

    np.testing.assert_allclose(probabilities(model, rng.permutation(records)), expected, rtol=0, atol=1e-12)

    overlay = None
    for start in range(0, 200, 7):
        batch = records[(records["at"] >= start * HOURS) & (records["at"] < (start + 7) * HOURS)]
        overlay = model.overlay(batch, start=overlay)
    assert overlay == model.overlay(records)
    assert model.overlay(records, until=70 * HOURS) == model.overlay(records[records["at"] <= 70 * HOURS])

    held = blank_records(20)
    held["at"], held["score"] = np.arange(0, 400, 20) * HOURS, 1
    assert model.overlay(np.concatenate([held, records])) == overlay

    backwards = [Item(item.id, item.prerequisites[::-1]) for item in reversed(items)]
    other = build_model(backwards, {name: on[::-1] for name, on in reversed(questions.items())}, parameters)
    np.testing.assert_allclose(probabilities(other, records), expected, rtol=0, atol=1e-12)


def test_7_contradictions_and_floods_give_probabilities(any_course):
    model, rng = build_model(*any_course), np.random.default_rng(4)
    one_sitting = answers((0, [0, 1] * 50_000))
    one_sitting["at"] = 0
    opposed = np.concatenate([observations({0: np.eye(4)[state]}) for state in (0, 3)])
    rated = observations({item: 3 * (item % 2) for item in range(len(model.items))})
    students = [mixed_records(model, 100_000, rng), one_sitting, answers((1, [1] * 100_000)), opposed, rated]
    overlays = [model.overlay(records) for records in students]
    found = model.mastery(overlays).probabilities
    assert (found >= 0).all()
    np.testing.assert_allclose(found.sum(axis=-1), 1)
    assert all(((scores > 0) & (scores < 1)).all() for scores in map(model.expected_scores, overlays))


def test_2_and_5_hold_on_one_question_asked_again_and_again():
    model = build_model(DIAMOND, {"q": ["b"]})
    others = [(item, [0] * 3) for item in (0, 2, 3)]
    students = [answers((-1, [1] * 5)), answers((-1, [0] * 5)), answers(*others, (-1, [0] * 30 + [1] * 8))]
    for records in students:
        records["question"][records["item"] < 0] = 0
    right, wrong, learnt = mastered(model, *students)[:, 1]
    assert wrong <= 0.2 and right >= 0.8 and learnt >= 0.7


def test_a_level_needs_a_rating_or_three_answers_and_inference_is_labelled():
    model = build_model(DIAMOND, {})
    students = [answers((1, [0])), answers((1, [0, 1, 0.5])), observations({1: 2})]
    mastery = model.mastery([model.overlay(records) for records in students])
    assert mastery.level[:, 1].tolist() == [-1, 2, 2]
    assert (np.delete(mastery.level, 1, axis=1) == -1).all()
    assert mastery.evidence[:, 1].tolist() == [1, 3, 1]
    assert mastery.inferred[0].tolist() == [True, False, True, True, False]


def test_a_miss_on_two_items_blames_the_one_in_doubt():
    model = build_model([Item("known"), Item("new")], dict.fromkeys("pqrs", ("known", "new")))
    records = answers((0, [1] * 8), (-1, [0] * 4))
    records["question"][8:] = range(4)
    ((known, new),) = mastered(model, records)
    assert new < 0.1 < 0.7 < known
