"""What was sent to release 0.1.0 to make `overlaps-0.1.0.sqlite.gz`. All of it is invented."""

SITE = "https://moodle.example.org"
PROBLEM = "https://edx.example.org/xblock/block-v1:X+Y+Z+type@problem+block@p1"
ITEMS = [{"id": "a", "title": "Fractions"}, {"id": "b"}, {"id": "c"}]
QUESTIONS = {"w/Q1": "a", "w/Q2": "b", f"{SITE}/question/question.php?cmid=4&id=51": "a", PROBLEM: "c"}
REPORT = (
    "Last name,First name,Email address,Status,Started,Completed,Duration,Grade/2.00,Q. 1 /1.00,Q. 2 /1.00\n"
    "Quill,Ada,ada@example.org,Finished,2 March 2026  9:01 AM,2 March 2026  9:14 AM,13 mins,1.5,0.5,1\n"
)
MARK_BOOK = "student,Fractions\nbo,1\n17,1\n"
DATED = "student,question,score,time\ncy,w/Q1,{},2026-03-02 10:00:30\n"


def statement(student, question, number=None, **more):
    return {
        "id": number and f"00000000-0000-4000-8000-{number:012}",
        "actor": {"mbox": f"mailto:{student}@example.org"},
        "verb": {"id": "http://adlnet.gov/expapi/verbs/answered"},
        "object": {"id": question},
        "result": {"success": False},
        "timestamp": "2026-03-02T09:14:07Z",
    } | more


def _within(parent, kind):
    return {
        "contextActivities": {
            "parent": [{"id": parent, "definition": {"type": f"http://adlnet.gov/expapi/activities/{kind}"}}]
        }
    }


EARLY_VOID = statement("x", "", 9, verb={"id": "http://adlnet.gov/expapi/verbs/voided"}) | {
    "object": {"objectType": "StatementRef", "id": statement("eve", "w/Q1", 4)["id"]}
}
STATEMENTS = [
    statement(
        "ada", f"{SITE}/question/question.php?cmid=4&id=51", context=_within(f"{SITE}/attempt/1", "attempt")
    ),
    statement("dee", PROBLEM, 1),
    *(statement("dee", f"{PROBLEM}_{n}_1", n, context=_within(PROBLEM, "cmi.interaction")) for n in (2, 3)),
    statement("eve", "w/Q1", 4),
]
