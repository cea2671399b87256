import pytest

from app.formats.courses.sentence_model import download_sentence_model
from app.formats.errors import FormatError
from tests.server import Server, ok

COURSE = {
    "items": [{"id": "plants", "title": "Photosynthesis"}, {"id": "rome", "title": "The Roman Empire"}],
    "questions": [{"id": "q", "items": [], "text": "Why does a leaf need sunlight?"}],
}


def test_a_sentence_model_finds_an_item_that_shares_no_word_with_its_question(tmp_path):
    with Server(environment={"MASTERYMAP_SENTENCE_MODEL": str(tmp_path)}) as server:
        ok(server.admin.put("/v1/courses/c", json=COURSE))
        without = ok(server.admin.get("/v1/courses/c/suggestions"))
        assert without["questions"][0]["suggested"] == []
        assert "download-model" in without["notes"][0]
        try:
            download_sentence_model(tmp_path)
        except FormatError as error:
            pytest.skip(str(error))
        found = ok(server.admin.get("/v1/courses/c/suggestions"))
        assert ([one["item"] for one in found["questions"][0]["suggested"]], found["notes"]) == (
            ["plants"],
            [],
        )
