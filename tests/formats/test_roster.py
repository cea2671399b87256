import pytest

from app.formats.errors import FormatError
from app.formats.roster import RosterOptions, read_roster
from tests.data import ROOT, data_path


def students(text, **options):
    return [
        (entry.ids, entry.name, entry.section)
        for entry in read_roster(text.encode(), RosterOptions(**options)).entries
    ]


@pytest.mark.parametrize(
    "header",
    [
        '\ufeff"First name","Last name","ID number","Email address",Groups',
        "Vorname,Nachname,ID-Nummer,E-Mail-Adresse,Gruppen",
        'Prénom,"Nom de famille","Numéro d’identification","Adresse de courriel",Groupes',
        "Class list\n\nFIRST NAME,SURNAME,Student number,E-mail,Class",
    ],
)
def test_moodles_participants_download(header):
    assert students(f"{header}\nAda,Quill,007,Ada@Example.org,7B\nBruno,Ñandú,,bruno@example.org,\n") == [
        (("ada@example.org", "007"), "Ada Quill", "7B"),
        (("bruno@example.org",), "Bruno Ñandú", None),
    ]


def test_canvas_gradebook_where_the_student_column_holds_names():
    roster = read_roster(
        b'Student,ID,SIS User ID,Section\n  Points Possible,,,\n"Lee, Sam",1,s1,A\n"Lee, Sam",2,s2,A\n'
    )
    assert [(entry.ids, entry.name) for entry in roster.entries] == [
        (("1", "s1"), "Lee, Sam"),
        (("2", "s2"), "Lee, Sam"),
    ]
    assert [row for row, _ in roster.sheet.skipped()] == [2]


def test_site_spells_user_ids_as_xapi_does():
    assert students("id,idnumber,email\n101,9,ada@example.org\n", site="https://m.example.org/") == [
        (("ada@example.org", "101", "https://m.example.org|101", "9"), None, None)
    ]


def test_one_student_on_several_rows():
    assert students("student,alias\nada,101\nada,x|Y@z\nbo,n/a\ncy,n/a\n") == [
        (("ada", "101", "x|Y@z"), None, None),
        (("bo",), None, None),
        (("cy",), None, None),
    ]


def test_staff_and_parents_addresses_are_left_out():
    assert students("email,parent email,role\na@x.org,p@x.org,Student\nt@x.org,,Teacher\n") == [
        (("a@x.org",), None, None)
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("First name,Last name\nAda,Quill\n", "name alone"),
        ("name,email\nAda,home@x.org\nBo,home@x.org\n", "Rows 2 and 3"),
        ("email,id,id number\na@x.org,1,2\nb@x.org,2,3\n", 'share the id "2"'),
        ("student,email\nsam,s1@x.org\nsam,s2@x.org\n", "Rows 2 and 3"),
        ("email\n", "no students"),
        ("id,prerequisites\na,\n", "a course sheet"),
    ],
)
def test_two_students_are_never_taken_for_one(text, message):
    with pytest.raises(FormatError, match=message):
        students(text)


def sample(name, **options):
    roster = read_roster((ROOT / "tests/samples/misread" / name).read_bytes(), RosterOptions(**options))
    return [(entry.ids, entry.name, entry.section) for entry in roster.entries]


def test_files_that_were_once_misread():
    assert [name for _, name, _ in sample("roster-total-row.csv")] == ["Ada Quill", "Bruno Voss"]
    assert sample("roster-gradescope.csv")[1] == (("bruno@example.org", "7002"), "Bruno Voss", "Friday")
    assert sample("roster-name-surname.csv")[0] == (("ada@school.example",), "Ada Quill", "8A")
    assert len(sample("roster-tabs.xlsx", sheet="*")) == 6
    with pytest.raises(FormatError, match="Which tab"):
        sample("roster-tabs.xlsx")


@pytest.mark.parametrize(
    "role", ["Teaching Assistant", "TA", "TaEnrollment", "Course Designer", "Non-editing teacher", "Grader"]
)
def test_assistants_are_no_students(role):
    assert len(students(f"email,role\na@x.org,Student\nt@x.org,{role}\n")) == 1


def test_an_unknown_role_is_asked_about():
    text = "email,role\na@x.org,Opiskelija\nb@x.org,Opiskelija\nt@x.org,Opettaja\n"
    with pytest.raises(FormatError, match="Opettaja"):
        students(text)
    assert len(students(text, rows={4: "ignore"})) == 2


@pytest.mark.parametrize(
    ("name", "count"),
    [("participants.csv", 20), ("participants.xlsx", 20), ("participants.ods", 20), ("admin-users.csv", 22)],
)
def test_a_real_moodles_lists(name, count):
    entries = read_roster(data_path(f"moodle-5.1/exports/{name}").read_bytes()).entries
    assert len(entries) == count
    assert [entry.name for entry in entries if entry.ids[0] == "jose.nunez@example.invalid"] == ["José Núñez"]
