"""The advice itself, without a server, on every kind of course."""

from functools import cache

import networkx as nx
import numpy as np
import pytest

from app.learner.advice import steps
from app.learner.advice.classes import form_groups
from app.learner.advice.explanation import break_down, overlays_at, pick_times
from app.learner.advice.graph import course_graph
from app.learner.advice.links import items_of_records
from app.learner.advice.practice import assess_progress, choose_to_practise
from app.learner.advice.quality import Fault, first_answers, judge_questions
from app.learner.advice.questions import (
    RESTING_TIME,
    choose_to_assess,
    expected_gains,
    last_asked,
)
from app.learner.advice.standing import Standing, mastered
from app.learner.course import Item
from app.learner.model import History, build_model
from app.learner.records import blank_records
from app.learner.simulation import sample_answers, sample_states
from tests.data import curriculum
from tests.tutoring import simulated as sim

CHAIN = {"a": [], "b": ["a"], "c": ["b"], "d": ["c"]}


def answers(model, *scores):
    """From pairs of a question and a score, one after another."""
    records = blank_records(len(scores))
    records["at"] = np.arange(len(scores))
    records["question"] = [model.question_index[question] for question, _ in scores]
    records["score"] = [score for _, score in scores]
    return records


def choose(model, records, chooser, now=0):
    figures, overlay = sim.figures_of(model, [records]).of(0), model.overlay(records)
    allowed, wanted = np.ones(len(model.questions), bool), np.ones(len(model.items), bool)
    limits = {"allowed": allowed, "wanted": wanted, "asked": last_asked(model, records)}
    if chooser is choose_to_assess:
        return chooser(model, overlay, figures, now=now, **limits)
    progress = assess_progress(model, records, figures, guesses=np.full(len(allowed), np.nan), now=now)
    return chooser(model, figures, progress, chances=model.expected_scores(overlay), **limits)


@cache
def course_of_kind(kind):
    rng = np.random.default_rng(1)
    size, span = {"approximate": (120, 60), "5,000 items": (5000, 4)}.get(kind, (40, 8))
    model = sim.course_model(sim.generated_course(size, rng, span=span))
    assert model.exact == (kind != "approximate")
    if kind == "calibrated":
        model = sim.taught(sim.varied(model, rng))
    return model


@pytest.fixture(params=["default", "calibrated", "approximate", "5,000 items"])
def student(request):
    """A model, and one simulated student's answers on related items."""
    model, rng = course_of_kind(request.param), np.random.default_rng(2)
    quiz = rng.permutation(sim.quiz_on(model, sim.related_items(model, 30, rng), each=2))
    return model, sample_answers(model, sample_states(model, students=1, rng=rng)[0], quiz, rng=rng)


def test_an_account_agrees_with_mastery_on_fewer_records(student):
    model, records = student
    _, items = items_of_records(model, records)
    breakdown = break_down(model, model.overlay(records), items[0])
    assert breakdown.final == pytest.approx(sim.figures_of(model, [records]).mastered[0, items[0]], abs=1e-12)
    assert len(breakdown.moved) == 20
    if model.parameters.items["pooled"].any():
        assert abs(breakdown.with_class - breakdown.prior) > 0.1
        assert abs(breakdown.with_ability - breakdown.with_class) > 1e-3
        return
    other = max(breakdown.moved, key=lambda item: abs(breakdown.moved[item]))
    kept = [items == items[0], items != other, np.isin(items, [items[0], *breakdown.moved])]
    own, without, near = sim.figures_of(model, [records[keep] for keep in kept]).mastered[:, items[0]]
    expected = (own, breakdown.final - without, breakdown.final - near)
    assert (breakdown.with_own, breakdown.moved[other], breakdown.moved_by_distant) == pytest.approx(
        expected, abs=1e-9
    )


def test_history_equals_rebuilding_at_each_time(student):
    model, records = student
    moments = pick_times(records["at"][5:8], records["at"], most=6)
    assert len(moments) == 6 and {*records["at"][[0, 5, 6, 7, -1]]} <= {*moments}
    rebuilt = model.mastery([model.overlay(records, until=moment) for moment in moments])
    stepped = model.mastery(list(overlays_at(model, History(records), moments)))
    np.testing.assert_allclose(stepped.probabilities, rebuilt.probabilities, atol=1e-9)


def test_the_next_question_is_new_and_worth_more_than_most(student):
    model, records = student
    chosen = choose(model, records, choose_to_assess, now=0).question
    others = np.random.default_rng(3).choice(len(model.questions), 20)
    gains = expected_gains(model, model.overlay(records), np.append(chosen, others))
    assert gains[0] > np.quantile(gains[1:], 0.9)
    assert not {chosen, choose(model, records, choose_to_practise).question} & {None, *records["question"]}


def test_groups_hold_only_weak_students_and_each_once(student):
    model, records = student
    rng = np.random.default_rng(4)
    states = sample_states(model, students=20, rng=rng)
    figures = sim.figures_of(
        model, [sample_answers(model, own, records["question"], rng=rng) for own in states]
    )
    groups = form_groups(course_graph(model), figures.standing == Standing.WEAK, most=4)
    members = np.concatenate([group.students for group in groups])
    assert 1 <= len(groups) <= 4 and len(members) == len(set(members))
    for group in groups:
        assert (figures.standing[np.ix_(group.students, [group.item, *group.also])] == Standing.WEAK).all()


def test_the_graph_agrees_with_networkx():
    model = course_of_kind("approximate")
    graph, arrows = course_graph(model), nx.DiGraph()
    arrows.add_nodes_from(range(len(model.items)))
    arrows.add_edges_from((up, item) for item, before in enumerate(model.prerequisites) for up in before)
    each = np.eye(len(model.items), dtype=bool)
    for item, (above, below) in enumerate((graph.above(row), graph.below(row)) for row in each):
        assert set(np.flatnonzero(above)) == nx.descendants(arrows, item)
        assert set(np.flatnonzero(below)) == nx.ancestors(arrows, item)
        assert graph.unlocks[item] == above.sum()
    marked = np.random.default_rng(0).random((70, len(model.items))) < 0.2
    assert (graph.is_above(*marked.nonzero()) == np.array([graph.above(row) for row in marked])[marked]).all()


@pytest.mark.parametrize(("table", "score"), [((0.02, 0.03, 0.15, 0.8), 1), ((0.9, 0.07, 0.02, 0.01), 0)])
def test_a_lone_answer_never_gives_the_opposite_verdict(table, score):
    model = build_model([Item("a", table=(table,))], {"q": ["a"]})
    figures = sim.figures_of(model, [answers(model, ("q", score))]).of(0)
    assert abs(figures.mastered[0] - score) > 0.7
    assert figures.standing[0] == Standing.UNCLEAR


def test_a_student_secure_on_later_work_is_not_sent_back_to_the_start():
    model = sim.course_model(CHAIN)
    figures = sim.figures_of(model, [answers(model, *[(f"c/{n}", 1) for n in range(3)])]).of(0)
    learnt = steps.known(course_graph(model), figures, np.zeros(len(model.items), bool))
    assert [model.items[item] for item in steps.ready_items(course_graph(model), figures, learnt)] == ["d"]


def test_practice_works_up_the_prerequisites_and_ends():
    model, done = sim.course_model(CHAIN), [("a/0", 0), ("c/0", 0)]
    while (choice := choose(model, answers(model, *done), choose_to_practise)).question is not None:
        done.append((model.questions[choice.question], 1))
        assert done[-1][0] != done[-2][0] and len(done) < 40
    assert choice.settled
    assert list(dict.fromkeys(question[0] for question, _ in done[2:])) == list("abcd")


def test_practice_picks_a_question_that_the_student_can_probably_do():
    model = sim.varied(sim.course_model({"a": []}), np.random.default_rng(5))
    chances = model.expected_scores(model.overlay(blank_records(0)))
    assert choose(model, blank_records(0), choose_to_practise).question == np.abs(chances - 0.7).argmin()


def test_assessment_repeats_a_question_only_after_a_rest_and_stops_when_sure():
    model = build_model([Item("a")], {"q": ["a"], "r": ["a"]})
    mixed = answers(model, ("r", 1), ("q", 0))
    assert choose(model, mixed, choose_to_assess, now=5) == (None, False)
    assert choose(model, mixed, choose_to_assess, now=2 * RESTING_TIME).question == model.question_index["r"]
    sure = answers(model, *[("q", 1), ("r", 1)] * 2)
    assert mastered(model.mastery([model.overlay(sure)]).probabilities) > 0.85
    assert choose(model, sure, choose_to_assess, now=5) == (None, True)


def test_twenty_adaptive_questions_match_forty_random_ones():
    rng = np.random.default_rng(6)
    model = sim.varied(sim.course_model(curriculum("alcpl-precalculus")), rng)
    states = sample_states(model, students=20, rng=rng)
    adaptive = [sim.adaptive_accuracies(model, own, questions=20, rng=rng)[-1] for own in states]
    assert np.mean(adaptive) >= np.mean(
        [sim.random_accuracy(model, own, questions=40, rng=rng) for own in states]
    )


def test_a_planted_gap_ranks_first_after_ten_questions():
    model, rng = course_of_kind("default"), np.random.default_rng(7)
    places = [sim.planted_gap(model, sim.taught(model), items=10, rng=rng)[0] for _ in range(20)]
    assert places.count(1) >= 18


def test_a_wrong_key_is_found_and_its_neighbours_are_not_blamed():
    model, rng = course_of_kind("default"), np.random.default_rng(8)
    quiz = sim.quiz_on(model, sim.related_items(model, 8, rng), each=2)
    scores = sim.quiz_scores(model, quiz, students=200, rng=rng)
    sim.miskey(scores, 3, rng)
    flags = judge_questions(model, sim.as_answers(scores, quiz)).flag
    assert (np.flatnonzero(flags != Fault.NONE).tolist(), flags[quiz[3]]) == ([quiz[3]], Fault.MISKEYED)


def test_questions_are_not_blamed_when_answers_say_nothing_of_each_other():
    model, rng = course_of_kind("default"), np.random.default_rng(9)
    quiz = np.arange(len(model.questions))
    flags = judge_questions(model, sim.as_answers(1.0 * (rng.random((300, len(quiz))) < 0.6), quiz)).flag
    assert np.mean(flags != Fault.NONE) < 0.03


def test_an_answer_is_no_witness_for_itself():
    model = build_model([Item("a"), Item("b", ("a",))], {"both": ["a", "b"], "same": ["a"]})
    trails = [answers(model, ("both", student % 2), ("same", 0.5)) for student in range(40)]
    assert np.isnan(judge_questions(model, first_answers(trails)).discrimination).all()


def test_questions_are_judged_in_a_class_where_few_have_answered():
    model = sim.course_model(CHAIN)
    trails = [*[blank_records(0)] * 20, answers(model, ("a/0", 1), ("b/0", 0))]
    quality = judge_questions(model, first_answers(trails))
    assert quality.students.sum() == 2
