"""Draws the README's picture of the demo class: python -m scripts.class_picture"""

from tests.data import ROOT
from tests.server import Server
from tests.web.browser import chromium, visit

with Server(None, "--demo") as server, chromium() as browser:
    key = server.admin.post("/v1/keys", json={"name": "Teacher", "role": "teacher", "courses": ["cpp"]})
    size = {"viewport": {"width": 1400, "height": 1290}, "device_scale_factor": 1.5}
    with visit(browser, server, key.json()["key"], **size) as page:
        page.goto("/courses/cpp?section=Section+A")
        page.screenshot(path=ROOT / "docs" / "images" / "class.png")
