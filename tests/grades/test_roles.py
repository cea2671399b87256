import numpy as np
import pytest

from app.formats.errors import FormatError
from tests.grades.schools import OWN, in_bands, past, roles, simulated, uci

UCI_SENSITIVE = """sex address famsize Pstatus Medu Fedu Mjob Fjob guardian famsup internet romantic famrel
Dalc Walc health"""


def test_a_schools_table_is_understood_without_help():
    assert roles(simulated(), **OWN) == {
        "Pupil": "id",
        "Gender": "sensitive",
        "Set": "attribute",
        "Days absent": "attribute",
        "Autumn": "earlier_grade",
        "Spring": "earlier_grade",
        "Final": "target",
    }


def test_earlier_grades_are_ordered_whatever_the_columns_order():
    assert past(dict(reversed(simulated().items())), **OWN).earlier_grades == ["Autumn", "Spring"]


@pytest.mark.parametrize("subject", ["por", "mat"])
def test_uci_loses_its_sensitive_columns_and_no_others(subject):
    found = past(uci(subject))
    assert {c["column"]: c["role"] for c in found.describe()["left_out"]} == dict.fromkeys(
        UCI_SENSITIVE.split(), "sensitive"
    )
    assert found.earlier_grades == ["G1", "G2"]
    assert len(past(uci(subject), include="*").attributes) == 32


@pytest.mark.parametrize(
    "name",
    [
        "Geschlecht",
        "SEX",
        "is_female",
        "motherEducation",
        "Parental income",
        "FSM6",
        "Pupil Premium",
        "SEN status",
        "Special needs",
        "Ethnicity",
        "Home language",
        "alcohol_use",
        "In a relationship",
        "Saúde",
        "imd_band",
        "disability",
        "Family size",
    ],
)
def test_other_schools_names_for_sensitive_columns(name):
    assert roles(simulated(60) | {name: [0, 1, 2] * 20}, **OWN)[name] == "sensitive"


@pytest.mark.parametrize(
    "name", ["Essex campus", "Homework done", "Sentence test", "Health quiz", "Class name"]
)
def test_harmless_names_are_kept(name):
    assert roles(simulated(60) | {name: [0, 1, 2] * 20}, **OWN)[name] == "attribute"


def test_sex_is_known_by_its_values_under_any_name():
    assert roles(simulated(60) | {"v7": ["M", "f", "F"] * 20}, **OWN)["v7"] == "sensitive"


@pytest.mark.parametrize(
    "cells",
    [
        range(200),
        range(20240001, 20249001, 45),
        range(5000, 80_005_000, 400_000),
        [f"{n}@school.test" for n in range(200)],
    ],
    ids=["row number", "student number", "numbers of any length", "address"],
)
def test_ids_are_known_by_their_values(cells):
    assert roles(simulated() | {"x1": list(cells)}, **OWN)["x1"] == "id"


def band(mark):
    return "FPMD"[np.searchsorted([45, 60, 75], mark, "right")]


LEAKS = {
    "copy": lambda first, second, final: final,
    "fraction": lambda first, second, final: final / 100,
    "marks lost": lambda first, second, final: 100 - final,
    "band": lambda first, second, final: band(final),
    "band number": lambda first, second, final: "FPMD".index(band(final)),
    "other bands": lambda first, second, final: "vwxyz"[min(final // 20, 4)],
    "passed": lambda first, second, final: "yes" if final >= 45 else "no",
    "resit mark": lambda first, second, final: first % 7 if final < 45 else "",
    "year average": lambda first, second, final: round((first + second + final) / 3),
    "gain": lambda first, second, final: final - second,
}


@pytest.mark.parametrize("named", [None, "Autumn, Spring"])
@pytest.mark.parametrize("kind", LEAKS)
def test_a_column_that_gives_the_target_away_is_left_out(kind, named):
    table = simulated()
    leak = list(map(LEAKS[kind], table["Autumn"], table["Spring"], table["Final"]))
    found = past({"extra": leak} | table, earlier_grades=named, **OWN)
    assert found.roles["extra"].role == "leak"
    assert found.earlier_grades == ["Autumn", "Spring"]


def test_a_copy_with_a_few_slips_is_still_a_leak():
    table = uci()
    table["final"] = [mark if row % 60 else 20 - mark for row, mark in enumerate(table["G3"])]
    table["letter"] = ["EDCBA"[np.searchsorted([10, 12, 14, 16], m, "right")] for m in table["final"]]
    table["mean"] = [
        round(sum(marks) / 3) for marks in zip(table["G1"], table["G2"], table["G3"], strict=True)
    ]
    found = roles(table)
    assert [found[name] for name in ("final", "letter", "mean", "G2")] == ["leak"] * 3 + ["earlier_grade"]


@pytest.mark.parametrize("copy", [list, in_bands, lambda marks: [mark / 5 for mark in marks]])
def test_a_copy_named_as_an_earlier_grade_is_left_out(copy):
    table = simulated()
    table["Summer"] = copy(table["Final"])
    assert roles(table, earlier_grades="Spring, Summer", **OWN)["Summer"] == "leak"


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("named", [None, "Autumn, Spring"])
def test_averages_do_not_hide_each_other(named, seed):
    table = simulated(seed=seed)
    first, second, final = (np.array(table[name]) for name in ("Autumn", "Spring", "Final"))
    sums = {
        "half year": ((second + final) / 2).round(),
        "year": ((first + second + final) / 3).round(),
        "weighted": (0.6 * final + 0.4 * first).round(1),
        "gain": final - first,
    }
    found = roles(sums | table, earlier_grades=named, **OWN)
    assert {name for name, role in found.items() if role == "leak"} == set(sums)


def test_a_pass_flag_is_a_leak_in_one_class_where_three_fail():
    table = simulated(30)
    passing = sorted(table["Final"])[3]
    table["passed"] = ["yes" if mark >= passing else "no" for mark in table["Final"]]
    assert table["passed"].count("no") == 3
    assert roles(table, **OWN)["passed"] == "leak"


def test_an_average_of_earlier_grades_is_no_leak():
    table = simulated()
    table = {"so far": [(a + b) / 2 for a, b in zip(table["Autumn"], table["Spring"], strict=True)]} | table
    assert "leak" not in roles(table, **OWN).values()


def test_a_file_sorted_by_the_target_has_no_more_leaks():
    table = uci()
    order = np.argsort(table["G3"], kind="stable")
    assert roles({name: [cells[i] for i in order] for name, cells in table.items()}) == roles(table)


def test_later_grades_are_left_out():
    assert roles(uci(), target="G2", bands="Pass=10, Fail=0")["G3"] == "leak"
    assert roles(simulated(), **OWN | {"target": "Spring"})["Final"] == "leak"


def test_include_and_exclude_overrule_the_defaults():
    found = roles(simulated(), include='["gender"]', exclude='["Set", "Spring"]', **OWN)
    assert [found[name] for name in ("Gender", "Set", "Spring")] == ["attribute", "excluded", "excluded"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"exclude": "Sets"}, '`exclude` names the column "Sets"'),
        ({"include": "Set", "exclude": "set"}, "both"),
        ({"include": "Pupil"}, "cannot be included"),
        ({"earlier_grades": "Set"}, "must hold marks"),
        ({"earlier_grades": "Final"}, "neither the target"),
        ({"exclude": "Set, Days absent, Autumn, Spring"}, "No column is left"),
    ],
)
def test_impossible_choices_are_refused(fields, message):
    with pytest.raises(FormatError, match=message):
        past(simulated(), **OWN | fields)


def test_columns_gives_roles_and_leaves_the_rest_to_be_found():
    columns = {
        "Final": "target",
        "Gender": "attribute",
        "Set": "ignore",
        "Spring": "attribute",
        "Days absent": "earlier_grade",
    }
    assert roles(simulated(), bands=OWN["bands"], columns=columns) == columns | {
        "Pupil": "id",
        "Set": "excluded",
        "Autumn": "earlier_grade",
    }


@pytest.mark.parametrize(
    ("heading", "different"),
    [("Surname", 4), ("Legal last name", 4), ("Apellidos", 4), ("Name", 4), ("v3", 15)],
)
def test_names_are_no_predictors_however_few_there_are(heading, different):
    names = [f"Mac{chr(97 + row % different)}n" for row in range(400)]
    assert roles(simulated(400) | {heading: names}, **OWN)[heading] == "id"
