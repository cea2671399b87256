import numpy as np
import pytest

from app.learner.course import CourseError, Item
from app.learner.model import build_model
from tests.learner.courses import DIAMOND, answers, chain, curriculum_items, mastered

ROW = (0.25,) * 4


def refusal(items, questions=None):
    with pytest.raises(CourseError) as caught:
        build_model(items, questions or {})
    return str(caught.value)


def test_every_fault_is_named_at_once():
    message = refusal(
        [
            *(Item("a", ("b",)), Item("b", ("a",))),
            *(Item("x", ("z",)), Item("y", ("x",)), Item("z", ("y",))),
            *(Item("own", ("own",)), Item("orphan", ("ghost",)), Item("twice"), Item("twice")),
            Item("innocent", ("a",)),
        ]
    )
    assert "'a' -> 'b' -> 'a'" in message
    assert "'x' -> 'y' -> 'z' -> 'x'" in message
    assert "'own' is its own prerequisite" in message
    assert "'orphan' has the unknown prerequisite 'ghost'" in message
    assert "'twice' is listed 2 times" in message
    assert "innocent" not in message


def test_cycles_that_share_an_item_name_all_their_items():
    message = refusal([Item("hub", ("p", "q")), Item("p", ("hub",)), Item("q", ("hub",))])
    assert all(repr(name) in message for name in ("hub", "p", "q"))


@pytest.mark.parametrize(
    ("prerequisites", "table", "cause"),
    [
        (("a",), (ROW,), "has 1 rows and needs 4"),
        ((), (), "has 0 rows and needs 1"),
        ((), ((0.5, 0.5),), "four numbers"),
        (("a",), (ROW, ROW, (0.5,) * 4, ROW), "does not sum to 1 in row 3"),
        ((), ((1.5, -0.5, 0, 0),), "outside 0 to 1"),
        ((), ((float("nan"), 1, 0, 0),), "outside 0 to 1"),
        (("a", "a"), (ROW,) * 16, "'a' is listed 2 times"),
    ],
)
def test_bad_tables(prerequisites, table, cause):
    message = refusal([Item("a"), Item("bad", prerequisites, table)])
    assert "'bad'" in message
    assert cause in message


def test_a_question_on_an_unknown_item():
    assert "'q' is on the unknown item 'e'" in refusal(DIAMOND, {"q": ["a", "e"]})


def test_a_real_curriculum_with_a_cycle_and_self_loops():
    items = curriculum_items("junyi-rcd")
    message = refusal(items)
    loops = [item.id for item in items if item.id in item.prerequisites]
    assert loops
    assert all(f"{name!r} is its own prerequisite" in message for name in loops)
    assert "form the cycle" in message


def test_implied_prerequisites_are_dropped_from_derived_tables_only():
    start = [Item("a"), Item("b", ("a",))]
    derived = build_model([*start, Item("c", ("b", "a", "b"))], {})
    expert = build_model([*start, Item("c", ("b", "a"), (ROW,) * 16)], {})
    assert derived.network.network.parents[2] == (1,)
    assert expert.network.network.parents[2] == (1, 0)


@pytest.mark.parametrize("width", [4, 10, 80])
def test_dozens_of_prerequisites_stay_exact_and_all_count(width):
    items = [Item(f"p{n:02}") for n in range(width)]
    model = build_model([*items, Item("top", tuple(item.id for item in items))], {})
    assert model.exact
    assert len(set(model.node_names)) == len(model.node_names) > len(model.items)
    np.testing.assert_allclose(model.prior, 0.25, atol=1e-5)
    before, top_right, first_wrong = mastered(
        model, answers(), answers((width, [1] * 5)), answers((0, [0] * 5))
    )
    assert (top_right > before + 1e-3).all()
    assert first_wrong[width] < before[width] - 1e-3


def test_depth_does_not_drag_the_prior():
    np.testing.assert_allclose(build_model(chain(1000), {}).prior, 0.25, atol=1e-4)


def test_an_empty_course_and_an_empty_class():
    model = build_model([], {})
    assert model.mastery([model.overlay(answers())]).probabilities.shape == (1, 0, 4)
    assert build_model(DIAMOND, {}).mastery([]).level.shape == (0, 5)
