"""Comparisons through the job, the commands and the function that both call."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from typer.testing import CliRunner

from app.bayes import make_classifier
from app.bayes.peers import BackPropagation, Tree
from app.bayes.wrappers import GapsFilled, Searched
from app.formats.errors import FormatError
from app.grades.comparisons.collection import outcomes, read_set
from app.grades.comparisons.commands import commands
from app.grades.comparisons.contest import compare
from app.grades.comparisons.options import CONTENDERS, ComparisonOptions
from app.grades.comparisons.paper import paper_tables
from tests.data import data_path
from tests.helpers import refusal
from tests.server import ok

PATH = "/v1/grades/comparisons"
BANDS = {"Top": 70, "Pass": 50, "<Fail>": 0}
FIELDS = {"target": "final", "bands": json.dumps(BANDS), "earlier_grades": '["autumn", "spring"]'}


def simulated_students(count=60):
    random = np.random.default_rng(0)
    marks = (random.uniform(30, 85, (count, 1)) + random.normal(0, 5, (count, 3))).round()
    rows = [f"pupil-{i},{'xy'[i % 2]},{a},{b},{c}" for i, (a, b, c) in enumerate(marks)]
    return "\n".join(["student id,set,autumn,spring,final", *rows]).encode()


def compared(data, **fields):
    return compare(data, ComparisonOptions.model_validate(FIELDS | fields))


def test_only_an_admin_may_compare(sqlite_server):
    files = {"file": ("past.csv", simulated_students())}
    refusal(sqlite_server.anonymous.post(PATH, files=files, data=FIELDS), 401)
    refusal(sqlite_server.client_as("teacher").post(PATH, files=files, data=FIELDS), 403)


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"algorithms": "nb,svm"}, "'svm'"),
        ({"algorithms": "[]"}, "algorithms"),
        ({"validation": "3"}, "leave-one-out"),
        ({"algoritms": "nb"}, "algoritms"),
    ],
)
def test_a_bad_option_is_refused_by_name(sqlite_server, fields, named):
    response = sqlite_server.admin.post(PATH, files={"file": simulated_students()}, data=FIELDS | fields)
    assert named in refusal(response, 422)


def test_the_job_gives_figures_matrices_tests_and_a_chart(server):
    fields = FIELDS | {"algorithms": '["iwhnb", "NB", "aode"]'}
    result = server.result(server.admin.post(PATH, files={"file": simulated_students()}, data=fields))
    assert [entry["algorithm"] for entry in result["classifiers"]] == ["iwhnb", "nb", "aode"]
    right = {}
    for entry in result["classifiers"]:
        matrix = np.array(entry["confusion_matrix"])
        assert matrix.sum(axis=1).tolist() == [result["band_counts"][band] for band in result["band_order"]]
        assert 0.6 < entry["metrics"]["accuracy"] == matrix.trace() / 60
        right[entry["algorithm"]] = matrix.trace()
    assert len(result["mcnemar"]) == 3
    for test in result["mcnemar"]:
        assert test["only_first"] - test["only_second"] == right[test["first"]] - right[test["second"]]
    chart = ElementTree.fromstring(result["chart"])
    assert {"Naive Bayes", "Accuracy", f"{100 * right['nb'] / 60:.1f}"} <= set(chart.itertext())
    assert "<script" not in result["chart"]
    assert "pupil-" not in json.dumps(result)

    kept = f"{PATH}/{result['comparison']}"
    assert ok(server.admin.get(kept)) == result
    assert result["comparison"] in [each["comparison"] for each in ok(server.admin.get(PATH))["comparisons"]]
    ok(server.admin.delete(kept))
    refusal(server.admin.get(kept), 404)


def test_an_unreadable_table_fails_the_job_with_its_cause(sqlite_server):
    job = sqlite_server.finish(sqlite_server.admin.post(PATH, files={"file": simulated_students()}))
    assert job["status"] == "failed"
    assert "G3" in json.dumps(job["error"])


def test_every_classifier_takes_part_by_default_and_progress_only_rises():
    shares = []
    result = compare(simulated_students(), ComparisonOptions.model_validate(FIELDS), progress=shares.append)
    assert tuple(entry["algorithm"] for entry in result["classifiers"]) == tuple(CONTENDERS)
    assert min(entry["metrics"]["auc"] for entry in result["classifiers"]) > 0.7
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_a_classifier_that_cannot_run_is_skipped_with_its_reason():
    result = compared(simulated_students(), algorithms="dnbn,nb", earlier_grades="[]")
    assert [entry["algorithm"] for entry in result["classifiers"]] == ["nb"]
    assert "sequence of assessments" in result["skipped"][0]["reason"]
    with pytest.raises(FormatError, match="sequence of assessments"):
        compared(simulated_students(), algorithms="dnbn", earlier_grades="[]")


def test_a_long_table_is_compared_on_steps_and_split_by_student():
    wide = [line.split(",") for line in simulated_students(30).decode().splitlines()[1:]]
    rows = [f"{row[0]},{term},{mark}" for row in wide for term, mark in enumerate(row[2:], start=1)]
    data = "\n".join(["student,term,final", *rows]).encode()
    result = compared(data, algorithms="dnbn,nb", earlier_grades=None, validation="leave-one-out")
    assert (result["rows"], result["folds"], result["skipped"]) == (60, 30, [])


def test_leave_one_out_has_a_fold_for_each_student_and_a_limit():
    assert compared(simulated_students(), algorithms="nb", validation="leave-one-out")["folds"] == 60
    with pytest.raises(FormatError, match="at most 2,000 students"):
        compared(simulated_students(2001), algorithms="nb", validation="leave-one-out")


def test_the_command_prints_the_figures_and_writes_the_chart(sqlite_server, tmp_path):
    (tmp_path / "past.csv").write_bytes(simulated_students())
    options = [part for name, value in FIELDS.items() for part in (f"--{name.replace('_', '-')}", value)]
    chart = tmp_path / "new" / "chart.svg"
    run = sqlite_server.command(
        "compare", "grades", tmp_path / "past.csv", "--algorithms", "nb,hnb", "--chart", chart, *options
    )
    expected = compared(simulated_students(), algorithms="nb")["classifiers"][0]["metrics"]
    line = next(line for line in run.stdout.splitlines() if line.startswith("nb "))
    assert line.split()[1] == f"{expected['accuracy']:.1%}", run.stderr
    assert "<Fail>" in run.stdout
    assert ElementTree.parse(chart).getroot().tag.endswith("svg")


def test_the_papers_figure_does_not_reproduce():
    data = data_path("uci-student/student-por.csv").read_bytes()
    tables = paper_tables(data, seed=0, progress=lambda _: None)
    assert list(tables) == [
        "Discretised (32 attributes)",
        "Discretised, age removed, gaps filled (31 attributes)",
    ]
    for rows in tables.values():
        assert list(rows) == ["nb", "avfwnb", "aode", "hnb", "iwhnb"]
        assert all(0.69 < row.accuracy < 0.75 and 0.92 < row.auc < 0.95 for row in rows.values())


def test_the_uci_command_finds_what_naive_bayes_cannot(tmp_path):
    rows = [f"{a};{b};{a ^ b}" for a, b in np.random.default_rng(0).integers(2, size=(80, 2))]
    (tmp_path / "either.csv").write_text("\n".join(["a;b;class", *rows]))
    options = ["--rivals", "nb,tan", "--text-columns", "a,b", "--charts", str(tmp_path / "plots")]
    run = CliRunner().invoke(commands, ["compare", "uci", str(tmp_path), *options], catch_exceptions=False)
    lines = {line.split()[0]: line.split()[1:] for line in run.stdout.splitlines() if line.strip()}
    assert lines["either"][1:] == ["100.0", "100.0"]
    assert (lines["nb"][:3], lines["tan"][:3]) == (["1", "0", "0"], ["0", "1", "0"])
    assert "wins: 1" in set(
        ElementTree.parse(tmp_path / "plots" / "gsanb3-against-nb.svg").getroot().itertext()
    )


def test_a_tie_is_within_half_a_point():
    accuracies = {
        name: {"gsanb3": 80.1, "nb": nb} for name, nb in zip("abcd", [79.5, 79.6, 80.6, 80.7], strict=True)
    }
    found = outcomes(accuracies, rival="nb")
    assert {outcome: list(sets) for outcome, sets in found.items()} == {
        "wins": ["a"],
        "ties": ["b", "c"],
        "losses": ["d"],
    }


def test_uci_sets_are_read_with_their_types_and_gaps():
    table, labels = read_set(data_path("uci/breast-cancer.csv"), text_columns=["deg-malig"])
    assert (table.shape, np.bincount(labels).tolist(), np.isnan(table.values).sum()) == (
        (286, 9),
        [201, 85],
        9,
    )
    assert all(column.levels for column in table.columns)
    assert not any(
        column.levels for column in read_set(data_path("uci/wine.csv"), text_columns=[])[0].columns
    )


def test_a_word_for_a_gap_leaves_a_column_numeric(tmp_path):
    (tmp_path / "set.csv").write_text("size;aid;class\n" + "1,5;none;a\nNA;some;b\n" * 5)
    table, _ = read_set(tmp_path / "set.csv", text_columns=[])
    assert [column.levels for column in table.columns] == [None, ("none", "some")]
    np.testing.assert_array_equal(table.values[:2, 0], [1.5, np.nan])


def test_gaps_are_filled_from_the_training_rows():
    rows, labels = [[1, "a"]] * 10 + [[9, "b"]] * 5 + [[None, None]], [0] * 10 + [1] * 6
    filled = GapsFilled(make_classifier("nb")).fit(rows, labels)
    by_hand = make_classifier("nb").fit([*rows[:-1], [55 / 15, "a"]], labels)
    np.testing.assert_allclose(filled.predict_proba([[None, None]]), by_hand.predict_proba([[55 / 15, "a"]]))


def test_a_search_takes_the_better_setting():
    cells = np.random.default_rng(0).integers(2, size=(80, 2))
    search = Searched(make_classifier("gsanb3"), {"max_group": (1, 2)})
    assert search.fit(cells.astype(str), cells[:, 0] ^ cells[:, 1]).model_.max_group == 2


@pytest.mark.parametrize("peer", [Tree(), Tree("gini"), BackPropagation()], ids=repr)
def test_peers_cope_with_gaps_unseen_levels_and_a_single_class(peer):
    rows = [[i, "ab"[i >= 20], None] for i in range(40)]
    model = peer.fit(rows, [i >= 20 for i in range(40)])
    assert model.predict([[0, "a", None], [39, "b", 1]]).tolist() == [False, True]
    np.testing.assert_allclose(model.predict_proba([[None, "z", None]]).sum(), 1)
    assert peer.fit(rows, ["x"] * 40).predict_proba(rows[:1]).tolist() == [[1]]
