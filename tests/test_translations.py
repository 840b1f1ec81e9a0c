"""The Chinese translations keep up with the English."""

import re
import runpy
from pathlib import Path

import pytest

from pto_ls.explanations import EXAMPLE_MARK

ROOT = Path(__file__).parent.parent
TOOL = runpy.run_path(str(ROOT / "docs/translations.py"))
TRANSLATIONS = {path: english for english, path in TOOL["translations"]()}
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
