"""What the manual points to exists, and what it generates is current."""

import os
import re
import subprocess

import pytest
from markdown_pages import PAGES, anchors, links, page_name

from scripts.locations import ROOT

GENERATED = re.compile(
    r"^<!-- generated: (?P<command>[^\n]*) -->\n(?P<text>.*?)^<!-- end generated -->$",
    re.MULTILINE | re.DOTALL,
)


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    for link in links(page.read_text()):
        if re.match(r"[a-z]+:", link):
            continue
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), f"{link} does not exist"
        assert not anchor or anchor in anchors(target.read_text()), f"{link} has no such heading"


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_make_tasks_exist(page):
    tasks = set(re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text()))
    named = set(
        re.findall(r"(?m)(?:`|^)make ([a-z][\w-]*)(?=`| +#| +[A-Z_]+=|$)", page.read_text())
    )
    assert named <= tasks


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_source_paths_exist(page):
    named = re.findall(r"`((?:cli|include|spark|src|tests)/[\w./-]*)`", page.read_text())
    assert [path for path in named if not (ROOT / path).exists()] == []


def test_readme_lists_every_page():
    listed = {link.partition("#")[0] for link in links((ROOT / "README.md").read_text())}
    assert {page_name(page) for page in ROOT.glob("docs/*.md")} <= listed


@pytest.mark.parametrize(
    "page", [page for page in PAGES if GENERATED.search(page.read_text())], ids=page_name
)
def test_generated_references_are_current(page, reader_environment):
    def regenerate(section):
        command = section["command"]
        text = subprocess.check_output(
            ["bash", "-ec", command], cwd=ROOT, env=reader_environment, text=True
        )
        if text.strip() == section["text"].strip():
            return section[0]
        return f"<!-- generated: {command} -->\n{text.strip()}\n<!-- end generated -->"

    current = GENERATED.sub(regenerate, page.read_text())
    if os.environ.get("FARO_UPDATE_DOCS"):
        page.write_text(current)
    assert page.read_text() == current, "run `make docs`"
