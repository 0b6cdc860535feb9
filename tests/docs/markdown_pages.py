"""Reads the manual's Markdown: its fenced blocks, links and headings."""

import re
from dataclasses import dataclass

from scripts.locations import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("python/*.md")])

FENCE = re.compile(
    r"^(?: *<!-- (?P<note>[^\n]*) -->\n+)?"
    r"(?P<indent> *)```(?P<language>\w*)\n(?P<code>.*?)^(?P=indent)```$",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Block:
    line: int
    language: str
    code: str
    note: str  # The HTML comment just above the block.


def page_name(page):
    return str(page.relative_to(ROOT))


def blocks(text):
    for match in FENCE.finditer(text):
        line = text.count("\n", 0, match.start("code"))
        code = re.sub(rf"(?m)^{match['indent']}", "", match["code"])
        yield Block(line, match["language"], code, match["note"] or "")


def links(text):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", text))
    return re.findall(r"\]\(([^)\s]+)", prose) + re.findall(r'(?:src|href)="([^"]+)"', prose)


def anchors(text):
    """The fragments that GitHub gives a page's headings."""
    headings = re.findall(r"(?m)^#+ +(.*)", FENCE.sub("", text))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
