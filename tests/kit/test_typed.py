import pytest

from app.kit import typed


@pytest.mark.parametrize(
    ("read", "texts", "value"),
    [
        (typed.number, ["70", " 70 %", "70,0", "７０", "+70."], 70),
        (typed.number, ["−0,125", "-.125"], -0.125),
        (typed.share, ["25%", "0.25", "0,25", "1/4", "¼", "25,0 %"], 0.25),
        (
            typed.span,
            ["0-100", "0 – 100", "0 to 100", "0, 100", "0,100", "[0, 100]", "0..100", "0%-100%"],
            (0, 100),
        ),
        (typed.span, ["-1.5-6", "-1,5 - 6", "-1.5,6"], (-1.5, 6)),
    ],
)
def test_the_usual_spellings_agree(read, texts, value):
    assert [read(text) for text in texts] == [value] * len(texts)


@pytest.mark.parametrize(
    ("read", "text", "told"),
    [
        (typed.number, "1,000", "1000 or 1.000"),
        (typed.number, "nan", "Type a number"),
        (typed.share, "70", "70%"),
        (typed.share, "1/0", "70%"),
        (typed.span, "100", "0-100"),
        (typed.span, "1,2,3", "0-100"),
    ],
)
def test_what_is_unclear_is_refused_with_an_example(read, text, told):
    with pytest.raises(ValueError, match=told):
        read(text)
