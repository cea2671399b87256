import random
from datetime import UTC, datetime, timedelta, timezone

import pytest

from app.formats.errors import FormatError, OptionsNeeded
from app.formats.sheets.dates import find_zone, read_dates

AFTERNOON = datetime(2026, 3, 17, 14, 5)


@pytest.mark.parametrize(
    "text",
    [
        *("17 March 2026  2:05 PM", "Tuesday, 17 March 2026, 2:05 pm", "March 17th, 2026 at 2:05 p.m."),
        *("17-Mar-26 14:05", "3/17/2026 2:05:00 PM", "17/03/2026 14:05", "17.03.2026 14.05"),
        *("17. maaliskuuta 2026  14.05", "Tue 17.03.2026 14:05", "2026. 03. 17. 14:05"),
        *("2026-03-17T14:05:00", "2026/03/17 14:05", "20260317T1405", "46098.586805556", "14:05 17/3/2026"),
        *("17. März 2026  14:05", "17 mars 2026 14h05", "17 de marzo de 2026  14:05", "17 março 2026 14:05"),
        *("mar, 17 mar 2026 2:05 p. m.", "17 marca 2026 14:05", "17. maaliskuuta 2026 14.05"),
        *("17 марта 2026  14:05", "17 Μαρτίου 2026 2:05 μμ", "17 Mart 2026 14:05", "17 مارس 2026 2:05 م"),
        *("2026年03月17日 星期二 14:05", "2026年 3月 17日 14時05分", "2026년 3월 17일 오후 2:05"),
        *("17 tháng 3 2026 2:05 PM", "2026. március 17. 14:05", "17 March 2026 2:05\u202fPM"),
    ],
)
def test_one_moment_in_many_spellings(text):
    assert read_dates([text]) == {text: AFTERNOON}


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("2026/03/17 2:05:00 PM GMT+1", 1),
        ("2026/03/17 2:05:00 PM GMT-3:30", -3.5),
        ("2026-03-17 14:05:00 UTC", 0),
        ("2026-03-17 14:05:00 -0700", -7),
        ("Tue, 17 Mar 2026 14:05:00 +0530", 5.5),
        ("Tue Mar 17 14:05:00 UTC 2026", 0),
        ("Tue Mar 17 2026 14:05:00 GMT+0100 (Central European Standard Time)", 1),
        ("1773756300", 0),
    ],
)
def test_a_stated_offset_is_ahead_of_utc(text, hours):
    assert read_dates([text])[text] == AFTERNOON.replace(tzinfo=timezone(timedelta(hours=hours)))


@pytest.mark.parametrize(
    "spelling", ["%d %B %Y  %I:%M:%S %p", "%m/%d/%y %H:%M:%S", "%d.%m.%Y %H:%M:%S", "%a %b %d %H:%M:%S %Y"]
)
def test_whatever_strftime_writes_is_read_back(spelling):
    rng = random.Random(1)
    moments = [datetime(2020, 1, 1) + timedelta(seconds=rng.randrange(2 * 10**8)) for _ in range(500)]
    written = {moment.strftime(spelling): moment for moment in moments}
    assert read_dates(written) == written


def test_one_date_settles_the_order_of_the_rest():
    assert read_dates(["02/03/2026", "17/03/2026"])["02/03/2026"] == datetime(2026, 3, 2)
    assert read_dates(["02/03/2026", "03/17/2026"])["02/03/2026"] == datetime(2026, 2, 3)


def test_an_open_order_is_asked_for():
    with pytest.raises(OptionsNeeded) as asked:
        read_dates(["02/03/2026"])
    (need,) = asked.value.needs
    assert need.option == "date_order"
    assert [choice.label for choice in need.choices] == [
        "day first: 2 March 2026",
        "month first: 3 February 2026",
    ]
    assert read_dates(["02/03/2026"], order="mdy")["02/03/2026"] == datetime(2026, 2, 3)


def test_a_month_that_differs_between_languages_is_asked_for():
    text = "5 listopada 2026 10:00"
    with pytest.raises(OptionsNeeded, match="language"):
        read_dates([text])
    assert [read_dates([text], language=code)[text].month for code in ("pl", "hr")] == [11, 10]


@pytest.mark.parametrize(
    "texts",
    [["soon"], ["31/02/2026"], ["17/03/2026", "03/17/2026"], ["9999-01-01"], ["2 March"], ["1/1/2026 25:00"]],
)
def test_what_is_no_date_is_refused(texts):
    with pytest.raises(FormatError, match="not a date"):
        read_dates(texts)


def test_zones_are_found_by_name_or_offset():
    assert find_zone("america/new york").key == "America/New_York"
    assert find_zone("+05:30").utcoffset(None) == timedelta(hours=5.5)
    assert find_zone("utc") == UTC
    for name in ("../../etc/passwd", "Mars/Olympus", "+99"):
        with pytest.raises(FormatError, match="not a time zone"):
            find_zone(name)


def test_a_zone_abbreviation_is_not_taken_for_a_zone():
    text = "2026/03/17 2:05:00 PM IST"
    assert read_dates([text]) == {text: AFTERNOON}


def test_a_year_in_front_puts_the_month_next_in_any_language():
    text = "2026/03/02 9:14 nachm."
    assert read_dates([text]) == {text: datetime(2026, 3, 2, 21, 14)}
