from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from app.admin.demo.school_year import simulate_year
from app.grades.forecast.learning import PastYear, TooLittleToLearnFrom, forecast
from app.grades.scheme import Scheme
from app.kit.times import DAY
from tests.grades.forecast.years import SCHEME, OpenUniversity, simulated


@cache
def years():
    last, this = (simulate_year(seed, sections=4, items=30, weeks=21) for seed in (40, 41))
    return simulated(last), simulated(this, until=this.end_of(9))


def risks(year, past, scheme=SCHEME):
    return np.array([each["risk"] for each in forecast(year, [past], scheme).students.values()])


def changed(year, rows=slice(None), **fields):
    answers = year.answers.copy()
    for name, values in fields.items():
        answers[name][rows] = values
    return replace(year, answers=answers)


def test_it_beats_the_last_quiz_and_states_its_accuracy_fairly():
    past, (year, marks) = years()
    students, basis = forecast(year, [past], SCHEME)
    truth = [SCHEME.bands[band] for band in SCHEME.bands_of(marks)]
    right = np.mean([students[place]["band"] == band for place, band in enumerate(truth)])
    assert right == pytest.approx(basis["accuracy"]["forecast"]["accuracy"], abs=0.12)
    assert right > basis["accuracy"]["last_quiz_band"]["accuracy"] + 0.1
    assert basis["accuracy"]["forecast"]["log_loss"] < basis["accuracy"]["commonest_band"]["log_loss"] - 0.2


def test_years_that_were_imported_without_dates_are_cut_by_their_answers():
    past, (year, _) = years()
    year, undated = changed(year, at=900 * DAY), changed(past.year, at=899 * DAY)
    late = past.year.answers["attempt"] > 15
    given_away = changed(undated, late, score=past.marks[undated.answers["student"][late]] / 100)
    assert (risks(year, PastYear(given_away, past.marks)) == risks(year, PastYear(undated, past.marks))).all()


def test_one_mistyped_date_does_not_move_the_point():
    year = years()[1].year
    assert changed(year, [0, -1], at=[0, 40_000 * DAY]).point() == year.point()


@pytest.mark.parametrize("renamed", [False, True], ids=["the same questions", "new questions"])
def test_a_weaker_cohort_is_more_at_risk(renamed):
    past, (year, _) = years()
    year = replace(year, questions=[f"new {name}" for name in year.questions]) if renamed else year
    weaker = changed(year, np.random.default_rng(0).random(len(year.answers)) < 0.25, score=0)
    assert risks(weaker, past).mean() > 1.5 * risks(year, past).mean()


def test_work_that_everyone_did_last_year_says_nothing_of_those_who_missed_some():
    data = OpenUniversity()
    year, marks = data.year("DDD", "2013J", share=1 / 3)
    sat = np.isfinite(marks)
    assert np.corrcoef(risks(year, data.year("DDD", "2013B"))[sat], marks[sat])[0, 1] < -0.4


def test_labels_and_scales_on_which_one_is_best_rank_students_alike():
    past, (year, _) = years()
    labels = Scheme("Result", ["Pass", "Fail"], [1.0, 0.0], None, 1.0)
    german = Scheme(
        "Note", ["gut", "genug", "schwach"], [1.0, 2.5, 4.5], [1.0, 6.0], 4.4, lowest_is_best=True
    )
    usual = risks(year, past)
    for scheme, marks in ((labels, 1.0 * (past.marks >= 40)), (german, 6 - past.marks / 20)):
        assert np.corrcoef(risks(year, PastYear(past.year, marks), scheme), usual)[0, 1] > 0.85
        reasons = forecast(year, [PastYear(past.year, marks)], scheme).students[usual.argmax()]["reasons"]
        assert {reason["direction"] for reason in reasons} == {"down"}


def test_a_class_of_one_with_one_answer_gets_a_cautious_forecast():
    past, (year, _) = years()
    (only,) = forecast(replace(year, answers=year.answers[:1]), [past], SCHEME).students.values()
    assert max(only["probabilities"].values()) < 0.6


def test_too_little_to_learn_from_is_said():
    past, (year, _) = years()
    for marks, message in (
        (np.where(np.arange(100) < 19, past.marks, np.nan), "there are 19"),
        (np.full(100, 60.0), "same band"),
    ):
        with pytest.raises(TooLittleToLearnFrom, match=message):
            forecast(year, [PastYear(past.year, marks)], SCHEME)
