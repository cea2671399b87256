import json

import pytest

from app.formats.courses.course_file import COURSE, read_course_file
from app.formats.courses.course_sheet import TEMPLATE, write_course_sheet
from app.formats.courses.frameworks import read_canvas_outcomes, read_case, read_moodle_competencies
from app.formats.courses.outline import OutlineItem
from app.formats.errors import FormatError
from app.formats.sheets.choices import Choices
from app.formats.sheets.grid import read_grid
from app.formats.sheets.own_sheets import write_sheet
from app.formats.sheets.sheet import read_sheet
from tests.data import ROOT, curriculum, data_path, read_rows

SAMPLES = ROOT / "tests" / "samples"


def from_sheet(read, data):
    with read_sheet(data, COURSE) as sheet:
        return read(sheet)


def prerequisites(text):
    return {item.id: list(item.prerequisites) for item in read_course_file(text.encode()).items}


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("moodle-competencies.csv", lambda data: from_sheet(read_moodle_competencies, data)),
        ("canvas-outcomes.csv", lambda data: from_sheet(read_canvas_outcomes, data)),
        ("case-package.json", lambda data: read_case(json.loads(data))),
    ],
)
def test_framework_samples(name, read):
    expected = json.loads((SAMPLES / name).with_suffix(".expected.json").read_text())
    framework = read((SAMPLES / name).read_bytes())
    assert framework.format == expected["format"]
    nodes = [{"id": node.id, "title": node.title, "parents": list(node.parents)} for node in framework.nodes]
    assert nodes == expected["items"]
    assert [{"before": a, "after": b} for a, b in framework.precedes] == expected["prerequisites"]


def test_containers_become_chapters_and_never_prerequisites():
    outline = read_course_file((SAMPLES / "moodle-competencies.csv").read_bytes())
    assert outline.title == "Arithmetic"
    assert outline.items == (
        OutlineItem("FR,1", "Compare fractions", None, "Fractions"),
        OutlineItem("FR.2", "Add fractions", None, "Fractions"),
    )
    outcomes = read_course_file((SAMPLES / "canvas-outcomes.csv").read_bytes())
    assert outcomes.items == (OutlineItem("o-1", "Compare fractions", None, "Fractions"),)


def test_moodles_framework_in_another_language_or_column_order():
    data = (SAMPLES / "moodle-competencies.csv").read_bytes()
    header, *rows = read_grid(data)
    translated = write_sheet([f"Spalte {index}" for index in range(len(header))], rows)
    reordered = write_sheet(header[::-1], [row[::-1] for row in rows])
    assert read_course_file(translated) == read_course_file(reordered) == read_course_file(data)
    with pytest.raises(FormatError, match='Row 5 has the parent "fr"'):
        read_course_file(data.replace(b"FR,FR.2", b"fr,FR.2"))


def test_case_order_becomes_prerequisites():
    compare, add = read_course_file((SAMPLES / "case-package.json").read_bytes()).items
    assert (compare.prerequisites, add.prerequisites) == ((), (compare.id,))


@pytest.mark.parametrize(("name", "count"), [("SequenceNumber", 2), ("SmartLevel", 12), ("Utf8Test", 1)])
def test_opensalts_own_packages(name, count):
    outline = read_course_file(data_path(f"lms-fixtures/case/{name}Framework.json").read_bytes())
    assert len(outline.items) == count


@pytest.mark.parametrize("name", ["common-core", "alcpl-precalculus", "junyi-hiercdf", "metacademy"])
def test_real_edge_lists(name):
    edges, nodes = (data_path(f"curricula/{name}/{part}.csv").read_bytes() for part in ("edges", "nodes"))
    outline = read_course_file(edges, nodes=nodes)
    assert {item.id: list(item.prerequisites) for item in outline.items} == curriculum(name)
    titles = [row["title"].split() for row in read_rows(f"curricula/{name}/nodes.csv")]
    assert [item.title.split() for item in outline.items] == titles
    assert {item.id for item in read_course_file(edges).items} == {
        item for row in read_rows(f"curricula/{name}/edges.csv") for item in row.values()
    }
    again = read_course_file(write_course_sheet(outline.items))
    assert [item.prerequisites for item in again.items] == [item.prerequisites for item in outline.items]


@pytest.mark.parametrize(
    "text",
    [
        "item,prerequisites\na,\nb,a\nc,a; b\n",
        'Topic,Depends on\na,none\nb,A\nc,"a, B"\n',
        "item,prerequisites\na,-\nb,a\nc,a,b\n",
        "Year 7 maths\n\nSKILL;Pre-requisite(s)\na;\n\nb;a\nc;a and b\n",
        'id,name,requires\na,Adding,\nb,"Big, odd numbers",adding\nc,Carrying,"Adding, Big, odd numbers"\n',
        "item,prerequisite 1,prerequisite 2\na,,\nb,a,\nc,a,b\n",
        'item,prerequisites\na,\nb,a\nc,"a\nb"\n',
        "item,prerequisite\na,\nb,a\nc,a\nc,b\n",
        "item,prerequisite\nb,a\nc,a\nc,b\n",
        "prerequisite,item\na,b\na,c\nb,c\nb,c\n",
        "prerequisite,item\na,b\nA,c\nB,c\n",
        "Source\tTarget\na\tb\na\tc\nb\tc\n",
    ],
)
def test_sheets_as_teachers_type_them(text):
    assert prerequisites(text) == {"a": [], "b": ["a"], "c": ["a", "b"]}


def test_an_item_may_be_named_like_a_heading_or_a_total():
    assert prerequisites("item,prerequisites\nConcepts,\nMean,Concepts\n") == {
        "Concepts": [],
        "Mean": ["Concepts"],
    }


def test_a_comma_in_an_edge_lists_name_is_no_separator():
    edges = 'prerequisite,item\n"Sets, finite",Sets\n'
    assert prerequisites(edges) == {"Sets": ["Sets, finite"], "Sets, finite": []}


def test_a_chapter_on_its_own_row_heads_the_items_below():
    outline = read_course_file(b"unit,topic,prerequisites\nNumber,,\n,a,\n,b,a\nShape,c,\n")
    assert [item.chapter for item in outline.items] == ["Number", "Number", "Shape"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("item,prerequisites\nfractions,\nratio,fractons\n", 'Row 3 names "fractons".*mean "fractions"'),
        ("id,title,needs\na,Sums,\nb,Sums,\nc,More,sums\n", 'Row 4: "sums" could be "a" or "b"'),
        ("id,title\na,Sums\na,Products\n", "Row 3 uses the id"),
        ("item,prerequisites\na,\n,a\n", "Row 3 has prerequisites but no item"),
        ("item,prerequisite for\na,b\nb,\n", "what comes after"),
        ("item,prerequisites,chapter\na,,x\nb,,x\nc,a,b,x\n", "Row 4 has more cells"),
        ("item,prerequisites\n", "no items"),
        ("a,b\nb,c\n", "No header row"),
        ("name,email\nAda,a@x.org\n", "a roster"),
        ("question,items\nq1,a\n", "a question map"),
        ('{"items": [', "line 1"),
        ("[]", "neither a course"),
        ("item\n" + "\n".join(map(str, range(20_001))), "at most 20,000"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(FormatError, match=message):
        read_course_file(text.encode())


def test_written_sheets_read_back_and_hold_no_formula():
    odd = (OutlineItem("=1|2", "+x", (), "@c"), OutlineItem("a; b", "é", (), ""))
    items = (*TEMPLATE, *odd, OutlineItem("z", "z", ("=1|2", "a; b"), ""))
    sheet = write_course_sheet(items)
    assert read_course_file(sheet).items == items
    assert not any(cell.startswith(("=", "+", "@")) for row in read_grid(sheet) for cell in row)


def test_a_framework_keeps_its_codes_and_its_like_titled_groups():
    data = (SAMPLES / "misread/case-codes.json").read_bytes()
    items = read_course_file(data).items
    assert [(item.id, item.chapter) for item in items] == [
        ("3.F.1", "Year 3: Fractions"),
        ("4.F.1", "Year 4: Fractions"),
    ]
    # A course that was made under the identifiers keeps them, or its marks would be stranded.
    stored = [item["identifier"] for item in json.loads(data)["CFItems"][-2:]]
    assert [item.id for item in read_course_file(data, stored_ids=stored).items] == stored


def test_a_framework_drops_what_is_retired():
    package = json.loads((SAMPLES / "misread/case-codes.json").read_text())
    package["CFItems"][2]["statusEndDate"] = "2020-08-31"
    package["CFItems"][5]["statusEndDate"] = "2999-08-31"
    assert [item.id for item in read_course_file(json.dumps(package).encode()).items] == ["4.F.1"]


@pytest.mark.parametrize(
    ("file", "ids"),
    [
        ("lms-fixtures/case/SequenceNumberFramework.json", ["SNT.2", "SNT.1"]),
        (
            "moodle-5.1/exports/framework.csv",
            ["compare-fractions", "common-denominator", "add-fractions", "decimals", "lengths", "2.10"],
        ),
    ],
)
def test_a_framework_keeps_its_order(file, ids):
    assert [item.id for item in read_course_file(data_path(file).read_bytes()).items] == ids


@pytest.mark.parametrize(
    "text",
    [
        *("Name,Class\nAda Quill,8A", "Name,Surname\nAda,Quill", "Name,Contact\nAda,a@x.org"),
        *("ID,Name,Section\n1,Ada Quill,8A\n2,Bruno O'Voss,8A", "Name\nAda\nBruno"),
    ],
)
def test_a_class_list_is_not_taken_for_a_course(text):
    with pytest.raises(FormatError, match="roster"):
        read_course_file(text.encode())
    assert read_course_file(text.encode(), choices=Choices(columns={"Name": "item"})).items


def test_a_course_on_two_tabs():
    data = (SAMPLES / "misread/course-tabs.xlsx").read_bytes()
    with pytest.raises(FormatError, match="Which tab"):
        read_course_file(data)
    items = read_course_file(data, choices=Choices(sheet="*")).items
    assert [item.chapter for item in items] == ["Term 1"] * 3 + ["Term 2"] * 2
