"""Checks for the editor's features. In a fixture, `$0` is the cursor."""

from functools import partial

from compiler.diagnostics import Edit, apply_edits
from pto_ls.analysis.actions import actions_at
from pto_ls.analysis.checks.fixing import findings_in, fix_all
from pto_ls.analysis.checks.pipeline_stage import PipelineStage
from pto_ls.analysis.checks.reading import read
from pto_ls.analysis.completion import complete
from pto_ls.analysis.hover import hover
from pto_ls.analysis.views.insights import InsightIndex
from pto_ls.analysis.views.recorder import Recorder
from pto_ls.configuration import Layer
from tests.support import at_cursor, codes, kernel

TILE = "!pto.tile_buf<vec, 8x8xf32>"
VIEW = "!pto.partition_tensor_view<8x8xf32>"
REGISTER = "!pto.vreg<64xf32>"
_HELPER = "func.func private @helper(%size: index) -> index { return %size : index }\n"
_ARGUMENTS = (
    f"%t: {TILE}, %v: {VIEW}, %r: {REGISTER}, %m: !pto.mask<b32>, %p: !pto.ptr<f32, ub>, %n: index"
)


def marked(text, words):
    """The text, with a cursor where `words` has one."""
    assert words.replace("$0", "") in text
    return text.replace(words.replace("$0", ""), words, 1)


def typing(lines):
    """A function in the middle of which this is being typed. It has a value of each usual type."""
    lines += "" if "$0" in lines else "$0"
    body = f"pto.barrier <PIPE_ALL>\n{lines}\n%later = arith.constant 1 : index"
    return at_cursor(_HELPER + kernel(body, _ARGUMENTS))


def reading(text, **settings):
    return read(text, [Layer("the test", settings)])


def insights(text, **settings):
    found = reading(text, **settings)
    return PipelineStage(Recorder).run(found.document, found.options).insights


def hovered(fixture, **settings):
    """With settings, the pipeline has run."""
    known = insights(fixture.replace("$0", ""), **settings) if settings else []
    found = hover(*at_cursor(fixture), InsightIndex(known))
    return found and found.markdown


def check_hover(fixture, expected, **settings):
    assert expected in hovered(fixture, **settings)


def suggestions(lines):
    return [item.label for item in complete(*typing(lines)).items]


def check_completion(before, after):
    """Accepts the best suggestion."""
    document, offset = typing(before)
    span, (best, *_), _ = complete(document, offset)
    completed = apply_edits(document.text, [Edit(span, best.insert or best.label)])
    assert completed == typing(after)[0].text


def offered(fixture, **how):
    return {fix.title: fix for _, fix in actions_at(*at_cursor(fixture), **how)}


def check_action(title, before, after):
    """`after` must be valid. It is None where the action is not on offer."""
    fixes = [fix for whole, fix in offered(before).items() if title in whole]
    results = [apply_edits(before.replace("$0", ""), fix.edits) for fix in fixes]
    assert results[:1] == ([after] if after else [])
    assert not after or codes(after) == []


def fixed(text, unsafe=False, **settings):
    """After `--check --fix`, which must leave no error."""
    checker = partial(findings_in, layers=[Layer("the test", settings)], infer=False)
    after, _ = fix_all(text, checker, unsafe=unsafe)
    assert [found.code for found in checker(after).all if found.severity != "hint"] == []
    return after
