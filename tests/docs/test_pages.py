"""The manual's generated tables are current, its links lead somewhere, and it leaves nothing out."""

import re
from pathlib import Path

import pytest
import tables
from settings_tables import anchor, sections
from typer.main import get_command

from dagster_hitherto.cli.app import app

ROOT = Path(__file__).parents[2]
DOCS = sorted((ROOT / "docs").glob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *DOCS]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def broken_links(page):
    broken = []
    for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        if not target.exists():
            broken.append(path)
        elif heading and heading not in map(anchor, re.findall(r"^#+ (.*)", prose(target), re.M)):
            broken.append(f"{path}#{heading}")
    return broken


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert broken_links(page) == []


def test_a_missing_page_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("## The `rule`\n[a](#the-rule) [b](gone.md) [c](page.md#comment)\n```sh\n# comment\n```\n")
    assert broken_links(page) == ["gone.md", "page.md#comment"]


@pytest.mark.parametrize("page", tables.PAGES, ids=lambda page: page.name)
def test_generated_tables_are_current(page):
    assert tables.current(page.read_text()) == page.read_text(), "run python docs/tables.py"


def test_every_setting_has_a_description():
    settings = {f"{name}.{key}": each for name, part in sections().items() for key, each in part["properties"].items()}
    assert [name for name, setting in settings.items() if not setting.get("description")] == []


def test_the_reference_has_every_section_of_the_file():
    listed = re.findall(r"<!-- settings: (\w+) -->", (ROOT / "docs" / "settings.md").read_text())
    assert sorted(listed) == sorted(sections())


def test_the_readme_leads_to_every_page():
    assert [page.name for page in DOCS if f"(docs/{page.name})" not in prose(ROOT / "README.md")] == []


def test_every_command_and_option_is_documented():
    text = "".join((ROOT / "docs" / name).read_text() for name in ("commands.md", "init.md"))
    commands = get_command(app).commands
    options = {name for command in commands.values() for each in command.params for name in each.opts if name[0] == "-"}
    wanted = [*(f"hitherto {name}" for name in commands), *sorted(options)]
    assert [name for name in wanted if not re.search(rf"{name}\b", text)] == []
