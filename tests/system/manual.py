"""Reads the pages of the manual."""

import re

CODE_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def code_blocks(text, language):
    return [code for tag, code in CODE_BLOCK.findall(text) if tag == language]


def headings(page):
    return re.findall(r"^#+ (.*)", CODE_BLOCK.sub("", page.read_text()), re.MULTILINE)


def anchors(page):
    """The anchors that GitHub makes of the page's headings."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings(page)}


def relative_links(page):
    prose = re.sub(r"`[^`]*`", "", CODE_BLOCK.sub("", page.read_text()))
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose) if not re.match(r"\w+:", link)]


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def pages_in(root):
    return [root / "README.md", *sorted((root / "docs").glob("*.md"))]


def dead_links(root):
    return [
        f"{page.name}: {link}" for page in pages_in(root) for link in relative_links(page) if not resolves(page, link)
    ]
