"""What a running Moodle 5.1 gave, held against its own database."""

import pytest

from app.formats.errors import FormatError
from app.formats.results import read_question_texts, read_results
from tests.data import data_path


def export(name):
    return data_path(f"moodle-5.1/exports/{name}").read_bytes()


@pytest.mark.parametrize(
    ("name", "questions"),
    [
        ("week-1-responses", 9),
        ("week-2-responses", 7),
        ("week-3-responses-all-tries", 6),
        ("week-4-responses", 5),
    ],
)
def test_a_responses_report_is_recognised(name, questions):
    assert len(read_question_texts(export(f"{name}.csv")).texts) == questions
    with pytest.raises(FormatError, match="Responses report"):
        read_results(export(f"{name}.csv"))
