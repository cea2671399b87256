import doctest

from app.bayes import naive
from tests.data import ROOT


def test_the_documented_examples_give_their_output():
    for result in (
        doctest.testfile(str(ROOT / "docs/classifiers.md"), module_relative=False),
        doctest.testmod(naive),
    ):
        assert (result.failed, result.attempted > 0) == (0, True)
