"""The manual builds, its links lead somewhere, and its reference is that of today's code."""

import re

import pytest

from reference import markdown
from support import ROOT, run, said
from write_reference import FOLDER, pages


@pytest.mark.slow
def test_the_reference_is_up_to_date():
    written = {path.name: path.read_text("utf-8") for path in FOLDER.iterdir()}
    assert written == pages(), "Run `make docs`."


@pytest.mark.slow
def test_the_manual_builds_with_no_broken_link(tmp_path):
    config = ROOT / "mkdocs.yml"
    result = run("mkdocs", "build", "--strict", "-f", config, "-d", tmp_path / "site")
    assert result.returncode == 0, said(result)
    assert "```" not in (tmp_path / "site/tutorial.html").read_text("utf-8")


@pytest.mark.parametrize("name", ["README.md", "CONTRIBUTING.md"])
def test_links_from_outside_the_manual_lead_somewhere(name):
    links = re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", (ROOT / name).read_text("utf-8"))
    assert links
    for path, anchor in links:
        assert (ROOT / path).exists()
        text = (ROOT / path).read_text("utf-8") if anchor else ""
        titles = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        assert not anchor or anchor in map(markdown.anchor, titles)
