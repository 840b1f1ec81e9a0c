"""The manual's commands print what it shows, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
ENGLISH = [page for page in PAGES if len(page.suffixes) == 1]
WITH_COMMANDS = [page for page in ENGLISH if "```console" in page.read_text("utf-8")]


def blocks(page):
    """The language and the text of each fenced block."""
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def rounded(text):
    """The last digits of an exponential depend on the processor."""
    return re.sub(r"(\.\d{3})\d+ *", r"\1 ", text)


def is_shown_by(printed, shown):
    """`...` stands for any lines where it is a line of its own, and else for part of a line."""
    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in rounded(shown).splitlines()
    )
    return re.fullmatch(pattern, rounded(printed)) is not None


def test_only_dots_stand_for_what_is_left_out():
    assert is_shown_by("a\nb c\nd\n", "...\nb ...\nd\n...\n")
    assert not is_shown_by("a\nb\n", "a\n")
    assert not is_shown_by("a\nb\n", "...\nb\na\n...\n")


@pytest.mark.parametrize("page", WITH_COMMANDS, ids=lambda page: page.name)
def test_a_page_shows_what_its_commands_print(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PTO_LS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    this_pto_ls = f"{shlex.quote(sys.executable)} -m pto_ls"

    for language, text in blocks(page):
        if language == "python":
            exec(text, {})
        for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
            command, shown = step.split("\n", 1)
            if command.startswith("cd "):
                os.chdir(command.removeprefix("cd "))
                continue
            done = subprocess.run(
                re.sub("^pto-ls", lambda _: this_pto_ls, command),
                shell=True,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                check=False,
            )
            assert is_shown_by(done.stdout, shown), f"$ {command}\n{done.stdout}"
            shows_a_failure = re.search(" is wrong: |: error: |^different: ", shown, re.MULTILINE)
            assert done.returncode == (1 if shows_a_failure else 0), command


def test_the_make_targets_of_the_manual_exist():
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text("utf-8"), re.MULTILINE)
    for page in PAGES:
        named = re.findall(
            r"(?:^|`)make ([\w-]+)(?:`|$|  +#)", page.read_text("utf-8"), re.MULTILINE
        )
        assert set(named) <= set(targets), page.name


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    without_code = re.sub(r"`[^`\n]*`", "", prose(page))
    for path, anchor in set(re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", without_code)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_english_page():
    table = prose(ROOT / "README.md").partition("## Manual")[2]
    english = [page.name for page in ENGLISH if page.parent.name == "docs"]
    assert [name for name in english if f"(docs/{name})" not in table] == []
