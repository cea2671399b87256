from fastapi import FastAPI
from fastapi.testclient import TestClient
from pydantic import BaseModel

from app.errors import validated
from app.kit.http.problems import handle_failures


class Count(BaseModel):
    count: int


def test_only_the_callers_own_bad_value_is_422():
    app = FastAPI()
    handle_failures(app)
    app.get("/theirs")(lambda: validated(Count, {"count": "many"}))
    app.get("/ours")(lambda: Count(count="many"))
    client = TestClient(app, raise_server_exceptions=False)
    assert client.get("/theirs").json()["errors"][0]["field"] == "count"
    assert [client.get(path).status_code for path in ("/theirs", "/ours")] == [422, 500]
