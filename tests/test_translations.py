"""The Chinese translations keep up with the English."""

import json
import re
import runpy
from pathlib import Path

import pytest

from pto_ls.explanations import EXAMPLE_MARK

ROOT = Path(__file__).parent.parent
TOOL = runpy.run_path(str(ROOT / "docs/translations.py"))
TRANSLATIONS = {path: english for english, path in TOOL["translations"]()}
EXTENSION = ROOT / "editors/vscode"
EXPLANATIONS = sorted((ROOT / "pto_ls/explanations/zh_CN").glob("*.md"))


def code_spans(markdown):
    return {" ".join(span.split()) for span in re.findall(r"`([^`]+)`", markdown)}


@pytest.mark.parametrize("path", TRANSLATIONS, ids=lambda path: path.name)
def test_each_english_text_has_a_current_translation(path):
    cure = f"translate what is new into {path.relative_to(ROOT)}, then run `make translated`"
    assert path.exists(), cure
    text = path.read_text("utf-8")
    assert "由模型译自" in text and "digest: " in text
    is_current = TOOL["with_digest"](text, TRANSLATIONS[path]) == text
    assert is_current, cure


def test_a_digest_follows_the_words_and_not_the_line_breaks():
    marked = TOOL["with_digest"]("<!-- digest: 0 -->", "Two words.")
    assert TOOL["with_digest"](marked, "Two\nwords.\n") == marked
    assert TOOL["with_digest"](marked, "Two birds.") != marked


@pytest.mark.parametrize("path", EXPLANATIONS, ids=lambda path: path.stem)
def test_an_explanation_keeps_the_examples_and_the_names(path):
    english, chinese = TRANSLATIONS[path], path.read_text("utf-8")
    assert chinese.count(EXAMPLE_MARK) == english.count(EXAMPLE_MARK)
    assert code_spans(chinese) == code_spans(english)


@pytest.mark.parametrize("name", ["README", "docs/tutorial"])
def test_a_page_keeps_the_commands_and_the_figures(name):
    """The English page's commands are run by another test, so equal ones work too."""
    path = ROOT / f"{name}.zh-CN.md"
    english, chinese = TRANSLATIONS[path], path.read_text("utf-8")

    def blocks(page):
        return [re.sub(r" +# .*", "", block) for block in re.findall(r"(?s)```.*?```", page)]

    def figures(page):
        return set(re.findall(r"\d+(?:[.,]\d+)*", re.sub(r"<!--.*?-->", "", page)))

    assert blocks(chinese) == blocks(english)
    assert figures(chinese) == figures(english)
    assert f"({path.name})" in english and f"({Path(name).name}.md)" in chinese


def texts_in(name):
    texts = json.loads((EXTENSION / name).read_bytes())
    return {key: text for key, text in texts.items() if key != "//"}


def test_each_text_of_the_manifest_is_translated():
    manifest = (EXTENSION / "package.json").read_text("utf-8")
    keys = set(re.findall(r'"%(.+)%"', manifest))
    assert keys == texts_in("package.nls.json").keys() == texts_in("package.nls.zh-cn.json").keys()
    fields = r'"(?:title|label|\w*[dD]escriptions?|\w+Message)": ("[^"]*"|\[[^]]*\])'
    shown = re.findall(r'"([^"]*)"', "".join(re.findall(fields, manifest)))
    assert {text for text in shown if not text.startswith("%")} == {"PTO"}


def test_each_text_of_the_extensions_code_is_translated():
    code = "".join(path.read_text("utf-8") for path in EXTENSION.glob("src/*.ts"))
    used = {text for _, text in re.findall(r"""l10n\.t\(\s*(["'])(.*?)\1""", code)}
    translated = texts_in("l10n/bundle.l10n.zh-cn.json")
    assert used == translated.keys()
    for english, chinese in translated.items():
        assert sorted(re.findall(r"{\d}", chinese)) == re.findall(r"{\d}", english)
