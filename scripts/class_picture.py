"""Draws the manual's pictures of the demo: python -m scripts.class_picture"""

from tests.data import ROOT
from tests.server import Server
from tests.web.browser import chromium, visit

PICTURES = {
    "class": ("?section=Section+B", 1290),
    "reteaching": ("/reteaching?section=Section+A", 860),
    "progress": ("/progress", 1040),
}

with Server(None, "--demo") as server, chromium() as browser:
    key = server.admin.post(
        "/v1/keys", json={"name": "Teacher", "role": "teacher", "courses": ["demo-maths"]}
    )
    with visit(browser, server, key.json()["key"]) as page:
        for name, (path, height) in PICTURES.items():
            page.set_viewport_size({"width": 1400, "height": height})
            page.goto(f"/courses/demo-maths{path}")
            page.screenshot(path=ROOT / "docs" / "images" / f"{name}.png")
