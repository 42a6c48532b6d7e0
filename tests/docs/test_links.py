"""Every link in the manual leads to a file or a heading, and every command, option and name in its prose exists."""

import re
from pkgutil import resolve_name

import pytest
from typer.main import get_command

from mapro_core.cli.main import app
from tests.docs.pages import PAGES, ROOT, prose

LOGGER = "mapro_core.news"
LINKING = [*PAGES.values(), ROOT / "CHANGELOG.md"]
ABOUT_BENCHMARKS = ("benchmarks", "paper-benchmarks", "architecture")  # These name other programs' options too.


def anchors(page):
    """The headings, spelt as GitHub spells them in an address."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", LINKING, ids=lambda page: page.name)
def test_every_link_and_anchor_resolves(page):
    assert [link for link in links(page) if not resolves(page, link)] == []


def test_the_readme_links_to_every_page():
    assert {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")} <= set(links(ROOT / "README.md"))


def options_of(command):
    own = {spelling for option in command.params for spelling in (*option.opts, *option.secondary_opts)}
    return own.union(*map(options_of, getattr(command, "commands", {}).values()))


@pytest.mark.parametrize("page", [name for name in PAGES if name not in ABOUT_BENCHMARKS])
def test_every_command_and_option_in_the_prose_exists(page):
    mapro = get_command(app)
    for code in re.findall(r"`([^`]+)`", prose(PAGES[page])):
        named = re.match(r"mapro ([a-z]+)", code)
        command = mapro.commands[named[1]] if named else mapro
        assert set(re.findall(r"(?<![\w-])--[a-z][\w-]*", code)) <= options_of(command), code


@pytest.mark.parametrize("page", PAGES)
def test_every_python_name_and_source_path_in_the_prose_exists(page):
    text = prose(PAGES[page])
    for name in set(re.findall(r"`(mapro_core(?:\.\w+)+)", text)) - {LOGGER}:
        resolve_name(name)
    assert [path for path in re.findall(r"`(mapro_core/[\w/.]+)`", text) if not (ROOT / path).exists()] == []
