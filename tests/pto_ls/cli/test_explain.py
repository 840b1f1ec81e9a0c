import shutil

import pytest

from pto_ls import explanations


def test_explain_and_unknown_commands(pto_ls):
    assert "```pto" in pto_ls("explain", "view-widening").out
    assert "did you mean `view-widening`" in pto_ls("explain", "view-widning").err
    assert "did you mean `compile`" in pto_ls("compil").err


@pytest.mark.parametrize(
    ("variables", "is_chinese"),
    [
        ({}, False),
        ({"LANG": "zh_CN.UTF-8"}, True),
        ({"LANG": "zh_SG.GBK"}, True),
        ({"LANG": "zh"}, True),
        ({"LANG": "zh_TW.UTF-8"}, False),
        ({"LANG": "de_DE.UTF-8"}, False),
        ({"LANG": "en_US.UTF-8", "LC_MESSAGES": "zh_CN"}, True),
        ({"LC_MESSAGES": "zh_CN", "LC_ALL": "C"}, False),
        ({"LANG": "zh_CN", "LC_ALL": ""}, True),
    ],
)
def test_the_locale_chooses_the_language(pto_ls, monkeypatch, variables, is_chinese):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    summary = "op 缺少必需的属性。" if is_chinese else "An op lacks an attribute that it needs."
    assert summary in pto_ls("explain").out
    assert summary in pto_ls("explain", "missing-attribute").out


def test_a_translation_shows_the_english_examples(pto_ls, monkeypatch):
    english = pto_ls("explain", "wrong-version").out
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    chinese = pto_ls("explain", "wrong-version").out
    examples = explanations.EXAMPLE.findall(chinese)
    assert len(examples) == 2 and examples == explanations.EXAMPLE.findall(english)
    assert chinese.endswith("（本页由模型译自英文。）\n") and "<!--" not in chinese


def test_a_page_with_no_translation_is_shown_in_english(monkeypatch, tmp_path):
    english = explanations.explanation("syntax")
    shutil.copy(explanations._FOLDER / "syntax.md", tmp_path)
    monkeypatch.setattr(explanations, "_FOLDER", tmp_path)
    assert explanations.explanation("syntax", "zh_CN") == english
