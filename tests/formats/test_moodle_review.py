import pytest

from app.formats.errors import FormatError
from app.formats.moodle_review import ReviewedQuestion, read_review, read_wording
from tests.lms.moodle import recorded


def shown(stem, *choices, more=""):
    labels = "".join(
        f'<div data-region="answer-label"><span class="answernumber">a.</span>{c}</div>' for c in choices
    )
    return f'<div class="formulation"><div class="qtext">{stem}</div>{labels}{more}</div>'


def key(html, kind="multichoice"):
    return read_review([ReviewedQuestion(slot=1, type=kind, html=html)], total=None)[0].key


def scores(*marks, total=None):
    questions = [
        ReviewedQuestion(slot=slot, state=f"graded{state}", mark=mark, maxmark=points)
        for slot, (state, mark, points) in enumerate(marks)
    ]
    return [answer.score for answer in read_review(questions, total=total)]


def test_a_real_review_gives_the_reports_positions_and_none_of_the_students_words():
    for quiz, count in (("week-1", 9), ("week-2", 7), ("week-3", 6)):
        questions = [
            ReviewedQuestion(**q) for q in recorded(f"mod_quiz_get_attempt_review-{quiz}")["questions"]
        ]
        answers = read_review(questions, total=None)
        assert [answer.position for answer in answers] == list(range(1, count + 1))
        assert all(answer.wording.stem for answer in answers)
        assert not any(
            word in answer.key for answer in answers for word in ("<", "orrect", "Question", "Choose")
        )
    # The student saw the last quiz's first question in fourth place.
    assert answers[0].key.startswith("multichoice")
    assert answers[0].score == 0.17


def test_a_question_is_the_same_whatever_was_answered():
    marked, unmarked = (
        recorded(f"mod_quiz_get_attempt_review-{name}")["questions"] for name in ("week-1", "inprogress")
    )
    assert [read_wording(q["html"]) for q in marked] == [read_wording(q["html"]) for q in unmarked]


def test_questions_are_told_apart_by_numbers_choices_and_pictures():
    def picture(attempt, question):
        return f'<img src="https://m.example/pluginfile.php/5/question/questiontext/{attempt}/2/{question}/image.png">'

    assert key(shown("Which?", "a", "b")) == key(
        shown("Which?", "b", "a", more='<div class="specificfeedback">No</div>')
    )
    assert key(shown("Which?", "a", "b")) != key(shown("Which?", "a", "c"))
    assert key(shown("2 + 3"), "numerical") != key(shown("2 + 4"), "numerical")
    assert key(shown("2 + 3.5"), "calculated") == key(shown("12 + -4"), "calculated")
    assert key(shown(picture(1, 7))) == key(shown(picture(2, 7))) != key(shown(picture(1, 8)))
    menu = '<select><option value="0">{}</option><option value="1">{}</option></select>'.format
    assert key(shown(menu("a", "b")), "multianswer") == key(shown(menu("b", "a")), "multianswer")
    twins = [ReviewedQuestion(slot=slot, html=shown("Spell the word that you hear.")) for slot in (1, 2)]
    assert len({answer.key for answer in read_review(twins, total=None)}) == 2


def test_a_rounded_mark_is_put_right_by_its_state_and_the_total():
    assert scores(("partial", "1", 1), ("right", "1", 1), ("wrong", "0", 1), total=1.75) == [0.75, 1, 0]
    assert scores(("partial", "1", 1), ("partial", "0", 1)) == [0.5, 0.25]
    assert scores(("right", "1", 0.5), ("partial", "0,33", 1), total=0.83333) == [1, 0.33333]
    # A second try is right, and yet worth less.
    assert scores(("right", "0.67", 1), ("wrong", "-0.25", 1), ("right", "0.00", 0), ("wrong", "", 1)) == [
        0.67,
        0,
        None,
        None,
    ]
    with pytest.raises(FormatError, match="not a number"):
        scores(("right", "NaN", 1))
