"""What the README and the docs promise."""

import os
import re
import subprocess
import sys
import zipfile

import pytest

from tests.data import ROOT
from tests.server import ADMIN_KEY

NUMBER = re.compile(r"0\.\d+")


def test_the_example_prints_what_the_readme_shows(sqlite_server):
    script, shown = re.search(
        r"```sh\n(api.*?)```\n```text\n(.*?)```", (ROOT / "README.md").read_text(), re.S
    ).groups()
    script = script.replace("http://127.0.0.1:8000", sqlite_server.url)
    printed = subprocess.check_output(["bash", "-ec", script], env=os.environ | {"KEY": ADMIN_KEY}, text=True)
    assert NUMBER.sub("#", printed) == NUMBER.sub("#", shown)
    figures = [[float(number) for number in NUMBER.findall(text)] for text in (printed, shown)]
    assert figures[0] == pytest.approx(figures[1], abs=1e-9)


def test_the_wheel_holds_every_file_that_the_service_reads(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    (wheel,) = tmp_path.glob("*.whl")
    folders = [ROOT / name for name in ("app", "migrations", "seed_data")]
    files = {
        path
        for folder in folders
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {path.relative_to(ROOT).as_posix() for path in files} <= set(zipfile.ZipFile(wheel).namelist())


def test_every_link_in_the_docs_leads_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    links = [
        (page, link) for page in pages for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    ]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
