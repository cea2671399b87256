import io

import numpy as np
import openpyxl
import pytest

from app.errors import Invalid
from app.formats.errors import FormatError
from tests.grades.schools import OWN, as_file, past, simulated, simulated_long, uci


def assert_same(got, expected):
    assert got.table.columns == expected.table.columns
    np.testing.assert_array_equal(got.table.values, expected.table.values)
    np.testing.assert_array_equal(got.labels, expected.labels)


def test_uci_gets_its_five_bands():
    found = past(uci()).describe()
    assert found["band_counts"] == {"A": 82, "B": 112, "C": 154, "D": 201, "E": 100}
    assert (found["scale"], found["pass_mark"]) == ([0, 20], 10)


def test_a_file_as_people_save_it_reads_like_a_clean_one():
    table = simulated()
    table["Spring"] = [mark - 0.5 for mark in table["Spring"]]
    clean = past(table, **OWN)

    typed = table | {
        "Spring": [str(mark).replace(".", ",") for mark in table["Spring"]],
        "Final": [f"{mark} %" for mark in table["Final"]],
        "Set": [f" {name.upper()}" if row % 9 == 0 else name for row, name in enumerate(table["Set"])],
    }
    data = b"Final results\n\n" + as_file(typed, ";") + b";;;;;;\nAverage;;;4;57;58;58\n"
    assert_same(past(data.decode().encode("utf-16"), **OWN), clean)

    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in [list(table), *zip(*table.values(), strict=True)]:
        book.active.append(row)
    book.save(saved)
    assert_same(past(saved.getvalue(), **OWN), clean)


def test_absences_are_missing_and_noted():
    table = simulated()
    table["Spring"][3] = table["Spring"][9] = table["Final"][0] = "ABS"
    found = past(table, **OWN)
    assert len(found.labels) == 199
    assert np.isnan(found.table.select(["Spring"]).values).sum() == 2
    assert found.notes[0].startswith('Row 2 has no "Final"')
    assert found.notes[1].startswith("2 rows, from row 5 on,")


def test_a_pass_mark_inside_a_band_splits_it():
    scheme = past(simulated(), target="Final", bands="High=70, Low=0", pass_mark="40").scheme
    assert scheme.class_names == ["High", "Low (pass)", "Low (fail)"]
    assert scheme.failing[scheme.classify(np.array([70, 40, 39.5]))].tolist() == [0, 0, 1]


@pytest.mark.parametrize(("pass_mark", "fails"), [(None, [0, 0, 0, 1]), ("4", [0, 0, 1, 1])])
def test_a_scale_on_which_one_is_best(pass_mark, fails):
    table = {name: [round(6 - m / 20, 1) for m in simulated()[name]] for name in ("Spring", "Final")}
    bands = "gut=1, genug=2.5, schwach=4.5"
    scheme = past(table, target="Final", bands=bands, lowest_is_best="true", pass_mark=pass_mark).scheme
    classes = scheme.classify(np.array([1, 4, 4.4, 4.5]))
    assert scheme.band_of_class[classes].tolist() == [0, 1, 1, 2]
    assert scheme.failing[classes].tolist() == fails


def labelled(labels, names=("Final",)):
    table = simulated()
    edges = np.linspace(40, 75, len(labels) - 1)
    return table | {name: [labels[::-1][edges.searchsorted(m)] for m in table[name]] for name in names}


@pytest.mark.parametrize(
    ("labels", "fields", "pass_mark"),
    [
        (["A+", "A", "B-", "F"], {}, "B-"),
        (["Distinction", "Pass", "Fail", "Withdrawn"], {}, "Pass"),
        (["Bom", "Suficiente", "Mau"], {"earlier_grades": "Spring"}, "Suficiente"),
        (["Gold", "Silver", "Bronze"], {"bands": "Gold, Silver, Bronze", "pass_mark": "gold"}, "Gold"),
        (["1", "2", "3"], {"bands": '["1", "2", "3"]'}, "2"),
        (["A", "B", "C"], {}, None),
    ],
)
def test_labels_are_put_in_order(labels, fields, pass_mark):
    found = past(labelled(labels), target="Final", **fields).describe()
    assert (found["bands"], found["pass_mark"], found["earlier_grades"][-1]) == (labels, pass_mark, "Spring")


def test_earlier_grades_may_be_letters():
    found = past(labelled(list("ABCDF"), ("Autumn", "Spring", "Final")), target="Final")
    assert found.earlier_grades == ["Autumn", "Spring"]
    assert found.attributes[-1].value("a") == 4


def test_a_long_table_becomes_steps_in_time_order():
    table = simulated_long()
    found = past(table, algorithm="dnbn", **OWN | {"target": "mark"})
    marks = {(s, int(week[5:])): mark for s, week, mark in zip(*table.values(), strict=True)}
    assert len(found.labels) == 60 * 5
    for (student, week, _), latest, following in zip(
        found.book.rows, found.table.select(["mark"]).values[:, 0], found.table.marks, strict=True
    ):
        assert (latest, following) == (marks[student, int(week[5:])], marks[student, int(week[5:]) + 1])


def with_cell(name, cell):
    table = simulated()
    table[name][5] = cell
    return table


@pytest.mark.parametrize(
    ("table", "fields", "message"),
    [
        (simulated(), {}, 'No column is called "G3".*"Final": "target"'),
        (simulated(), {"target": "Exam"}, '`target` names the column "Exam"'),
        (simulated_long(), OWN | {"target": "mark"}, '"student": "student", "week": "time"'),
        (simulated(), {"target": "Final"}, "needs `bands`"),
        ({"G2": simulated()["Spring"], "G3": simulated()["Final"]}, {}, "needs `bands`"),
        (simulated(), OWN | {"bands": "Fail=0, Pass=50"}, "best first"),
        (simulated(), OWN | {"bands": "A=80, B=50"}, "below every band"),
        (simulated(), OWN | {"bands": "A=1, B=0"}, "nothing to tell apart"),
        (simulated(), OWN | {"pass_mark": "150"}, "`pass_mark` must be"),
        (with_cell("Final", 999), OWN, 'Row 7 has "999" for "Final", outside the scale of 0 to 100'),
        (with_cell("Spring", -1), OWN, 'Row 7 has "-1" for "Spring"'),
        (labelled(["Pass", "Fail"]), OWN | {"bands": "Pass, Resit"}, "'Fail', not in `bands`"),
        (simulated(), {"target": "Pupil"}, "2 to 20 labels"),
        (simulated(19), OWN, "at least 20 rows"),
        (simulated(), OWN | {"algorithm": "dnbn", "earlier_grades": "[]"}, "needs a sequence"),
        (b"G1,G2,G3\n", {}, "no rows"),
        (as_file(simulated()).replace(b"Autumn", b"Spring"), OWN, "same heading"),
        (b"G1,G3,G3\n1,2,3\n", {}, "same heading"),
    ],
)
def test_a_table_that_cannot_be_used_is_refused_with_the_cause(table, fields, message):
    with pytest.raises(FormatError, match=message):
        past(table, **fields)


@pytest.mark.parametrize(
    "fields",
    [
        {"bands": "{"},
        {"bands": '{"A": NaN, "B": 0}'},
        {"bands": "A=1"},
        {"scale": "9, 1"},
        {"algorithm": "svm"},
        {"band": "x"},
    ],
)
def test_bad_options_are_refused_by_name(fields):
    with pytest.raises(Invalid, match=next(iter(fields))):
        past(simulated(), **fields)


def test_bands_and_the_scale_may_be_typed_as_people_write_them():
    found = past(
        simulated(), target="Final", bands="A=70%, B=52,5; Fail=0", scale="0-100", pass_mark="40%"
    ).describe()
    assert (found["bands"], found["scale"], found["pass_mark"]) == (
        {"A": 70, "B": 52.5, "Fail": 0},
        [0, 100],
        40,
    )


def test_a_negative_count_is_missing_and_noted():
    found = past(with_cell("Days absent", -4), **OWN)
    assert np.isnan(found.table.select(["Days absent"]).values[:, 0]).nonzero()[0].tolist() == [5]
    assert found.notes == ['Row 7 has a negative number for "Days absent", read as missing.']
