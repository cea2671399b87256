import pytest

from app.formats.courses.moodle_xml import bank_outline, is_xml, read_moodle_xml
from app.formats.errors import FormatError
from app.formats.html import plain_text

BANK = """<?xml version="1.0" encoding="UTF-8"?>
<quiz>
<!-- question: 0  -->
<question type="category">
  <category><text>$course$/top/Default for 7B/Brüche/A//B tests</text></category></question>
<!-- question: 4  -->
<question type="description"><name><text>Read me</text></name></question>
<!-- question: 17  -->
<question type="cloze"><name><text>gap</text></name><idnumber>007</idnumber>
  <questiontext format="html"><text><![CDATA[<p>1 &lt; 2 is {1:MC:=true~fal\\}se}</p><p>Why?</p>]]></text>
    <file name="a.png" encoding="base64">AAAA</file></questiontext>
  <tags><tag><text>Compare-Fractions</text></tag><tag><text>hard</text></tag></tags></question>
<question type="essay"><name><text>plain</text></name>
  <questiontext format="plain_text"><text>Is a&lt;b or b&gt;c?</text></questiontext></question>
</quiz>"""


@pytest.mark.parametrize(
    "data", [BANK.encode(), BANK.encode("utf-8-sig"), BANK.replace("UTF-8", "UTF-16").encode("utf-16")]
)
def test_a_bank_gives_wording_categories_and_tags_but_no_answers(data):
    category = ("Brüche", "A/B tests")
    assert is_xml(data)
    assert read_moodle_xml(data) == [
        ("17", "gap", "cloze", "1 < 2 is _____ Why?", category, ("Compare-Fractions", "hard"), "007"),
        (None, "plain", "essay", "Is a<b or b>c?", category, (), None),
    ]


def test_tags_or_categories_become_items_unless_they_name_one():
    def items(**options):
        return [(i.id, i.chapter) for i in bank_outline(read_moodle_xml(BANK.encode()), **options).items]

    assert items(onto={}) == [("A/B tests", "Brüche")]
    assert items(onto={"c": "compare fractions"}, items_from="tags") == [("c", None), ("hard", "A/B tests")]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (BANK[:500], "cut short"),
        ("<?xml version='1.0'?><glossary/>", "not a question bank"),
        ("<quiz/>", "no questions"),
        ("<!DOCTYPE quiz [<!ENTITY a 'b'>]><quiz>&a;</quiz>", "entities"),
    ],
)
def test_other_xml_is_refused_with_its_cause(text, told):
    with pytest.raises(FormatError, match=told):
        read_moodle_xml(text.encode())


def test_html_becomes_the_text_that_a_reader_sees():
    html = '<ul><li>H<sub>2</sub>O</li><li title=">">a&nbsp;&amp; b < c</li></ul>'
    html += "<script>x</script><style>y</style>"
    assert plain_text(html) == "H2O a & b < c"
