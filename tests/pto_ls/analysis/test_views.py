"""The views into the compiler, as plain data."""

import re
from xml.etree import ElementTree

import pytest

from compiler.diagnostics import Edit, Span, apply_edits
from pto_ls.analysis.buffer import Buffer
from pto_ls.analysis.checks.pipeline_stage import PipelineStage
from pto_ls.analysis.checks.reading import read
from pto_ls.analysis.hover import hover
from pto_ls.analysis.inlay_hints import flag_hints
from pto_ls.analysis.views.compiled import compiled_view, pass_names
from pto_ls.analysis.views.insights import Totals, of_kind
from pto_ls.analysis.views.memory_map import functions_of, memory_map
from pto_ls.analysis.views.memory_picture import picture
from pto_ls.analysis.views.recorder import Recorder
from pto_ls.analysis.views.write_flags import flag_edits
from pto_ls.configuration import Layer
from tests.support import compiled, example, kernel

ADD = example("add")
TILE = "!pto.tile_buf<vec, 16x256xf32>"


def reading(text, **settings):
    return read(text, [Layer("the test", settings)])


def insights(text, **settings):
    document, options, *_ = reading(text, **settings)
    return PipelineStage(Recorder).run(document, options).insights


def line_of(text, words):
    return text[: text.index(words)].count("\n")


def absolute(source, target):
    return f"pto.tabs ins(%{source} : {TILE}) outs(%{target} : {TILE})\n"


def tiles_at(**addresses):
    return "".join(
        f"%at_{name} = arith.constant {address} : i64\n"
        f"%{name} = pto.alloc_tile addr = %at_{name} : {TILE}\n"
        for name, address in addresses.items()
    )


def map_of(text, **settings):
    found = reading(text, **settings)
    return memory_map(found, next(functions_of(found.document)))


@pytest.mark.parametrize(
    ("output", "addition"),
    [("cpp", "TADD("), ("vpto", "pto.vadd"), ("llvm", "vadd"), ("after:cse", "pto.tadd")],
)
def test_each_output_line_knows_its_statement_in_every_chunk(output, addition):
    text = f"{ADD}// -----\n{ADD}"
    view = compiled_view(reading(text), output)
    rows = zip(view.text.splitlines(), view.sources, strict=True)
    found = [source for row, source in rows if addition in row and "declare" not in row]
    first = line_of(text, "pto.tadd")
    second = first + ADD.count("\n") + 1
    assert found == [(first, first), (second, second)]


def test_the_output_is_that_of_compile():
    assert compiled_view(reading(ADD), "cpp").text == compiled(ADD, sync="insert")


def test_every_listed_pass_can_be_shown_even_if_it_runs_twice():
    found = reading(ADD, backend="vpto")
    texts = {name: compiled_view(found, f"after:{name}").text for name in pass_names(found)}
    assert None not in texts.values()
    assert "pto.tadd" in texts["cse"] and "pto.vadd" in texts["cse.2"]


def test_the_ir_before_a_refusal_is_still_shown():
    found = reading(ADD.replace("16x256", "160x256").replace("constant 16 ", "constant 160 "))
    assert "pto.tadd" in compiled_view(found, "after:canonicalize").text
    assert re.match(r"line 23: .*\[memory-overflow\]", compiled_view(found, "cpp").error)
    assert "did you mean `after:cse`" in compiled_view(found, "after:cs").error


def test_totals_count_shared_bytes_once_and_own_flags_too():
    body = tiles_at(a=0, b=8192) + absolute("a", "b")
    body += "pto.set_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID0>]\n"
    body += "pto.wait_flag[<PIPE_V>, <PIPE_S>, <EVENT_ID0>]"
    (totals,) = of_kind(insights(kernel(body)), Totals)
    assert totals.fact.summary == "UB 24 of 192 KiB, 1 flag"


def test_a_map_has_addresses_lifetimes_aliases_and_the_peak():
    body = tiles_at(a=0, b=16384, same=16384, c=32768)
    text = kernel(body + absolute("a", "b") + absolute("same", "same") + absolute("b", "c"))
    plan = map_of(text)
    (space,) = plan.spaces
    assert [
        (
            block.name,
            block.addresses.start,
            [plan.lines[end] for end in block.lifetime],
            block.aliases,
        )
        for block in space.blocks
    ] == [("%a", 0, [10, 10], ()), ("%b", 16384, [10, 12], ("%same",)), ("%c", 32768, [12, 12], ())]
    position, size = space.peak()
    assert (plan.lines[position], size, space.capacity) == (10, 32768, 192 * 1024)


def test_a_tile_with_a_run_time_address_is_named_but_not_drawn():
    body = f"%t = pto.alloc_tile addr = %where : {TILE}\n" + absolute("t", "t")
    plan = map_of(kernel(body, "%where: i64"))
    assert plan.spaces[0].blocks == []
    assert "placed at run time: %t" in picture(plan)


def test_tiles_that_do_not_fit_are_still_drawn():
    plan = map_of(ADD.replace("16x256", "160x256").replace("constant 16 ", "constant 160 "))
    assert plan.is_refused
    assert "UB 320 of 248 KiB" in picture(plan)


def test_a_function_with_an_error_has_no_map_but_its_neighbour_has():
    broken = kernel("pto.tabs ins(%x : i32)").replace("@kernel", "@broken")
    assert map_of(broken).startswith("line 2: ")
    assert map_of(kernel(tiles_at(a=0) + absolute("a", "a")) + broken).function == "kernel"


def test_a_name_stays_text_in_the_picture():
    svg = picture(map_of(ADD.replace("@add", r'@"<script>&\01"')))
    texts = [element.text for element in ElementTree.fromstring(svg).iter()]
    assert "@<script>&\ufffd on A5" in texts


def test_hints_and_the_lines_that_they_name_follow_edits():
    buffer = Buffer(ADD, "utf-16", [])
    assert buffer.learn(insights(ADD))
    buffer.edit(Edit(Span(0, 0), "// new\n"))
    start = buffer.text.index("pto.tadd")
    (hint,) = flag_hints(buffer.document, Span(start, start + 1), buffer.insights, buffer.lines)
    assert (hint.offset, hint.label) == (start, "wait MTE2→V #0")
    assert hint.tooltip.endswith(
        "Read after write: `pto.tadd` (line 25, V) reads `%right` only after "
        "`pto.tload` (line 24, MTE2) writes `%right`."
    )


@pytest.mark.parametrize("name", ["add", "matmul", "softmax"])
@pytest.mark.parametrize("sync", ["insert", "barriers"])
def test_written_flags_compile_to_the_same_code(name, sync):
    text = example(name)
    written = apply_edits(text, flag_edits(reading(text, sync=sync)))
    manual = compiled_view(reading(written, sync="manual"), "cpp")
    assert manual.text and manual.text == compiled_view(reading(text, sync=sync), "cpp").text
    assert "pto.barrier" in written


def test_written_flags_stay_on_their_core_in_a_function_for_both():
    matrix, view = "!pto.tile_buf<mat, 16x256xf32>", "!pto.partition_tensor_view<16x256xf32>"
    body = f"%t = pto.alloc_tile : {TILE}\n%m = pto.alloc_tile : {matrix}\n"
    body += absolute("t", "t") * 2 + f"pto.tload ins(%v : {view}) outs(%m : {matrix})"
    text = kernel(body, f"%v: {view}")
    written = apply_edits(text, flag_edits(reading(text)))
    assert "  pto.section.vector {\n    pto.barrier <PIPE_V>\n  }\n" in written


def test_flags_that_differ_between_the_calls_of_a_helper_are_not_written():
    view = "!pto.partition_tensor_view<16x256xf32>"
    body = f"pto.tload ins(%v : {view}) outs(%t : {TILE})\n" + absolute("t", "t")
    helper = kernel(body, f"%v: {view}, %t: {TILE}").replace("@kernel", "private @helper")
    call = f"func.call @helper(%v, %a) : ({view}, {TILE}) -> ()\n"
    text = helper + kernel(f"%a = pto.alloc_tile : {TILE}\n" + call * 2, f"%v: {view}")
    refusal = flag_edits(reading(text, backend="vpto", arch="a5"))
    assert refusal.startswith("some flags have no place")


def shown(text, words, **settings):
    document = reading(text, **settings).document
    return hover(document, text.index(words) + 1, insights(text, **settings)).markdown


def test_hover_gives_the_planned_address():
    assert "bytes 16384 to 32767, chosen by the memory planner" in shown(ADD, "%right :")


def test_hover_gives_the_template_only_for_the_vpto_back_end():
    assert "**VPTO template:** `" in shown(ADD, "pto.tadd", backend="vpto")
    assert "template" not in shown(ADD, "pto.tadd")


@pytest.mark.parametrize("name", ["%wide", "%0"])
def test_hover_gives_the_assigned_layout(name):
    narrow, wide = "!pto.vmi.vreg<128xf16>", "!pto.vmi.vreg<128xf32>"
    text = kernel(
        f"""
        %c0 = arith.constant 0 : index
        %x = pto.vmi.load %in[%c0] : !pto.ptr<f16, ub> -> {narrow}
        {name} = pto.vmi.extf %x : {narrow} -> {wide}
        pto.vmi.store {name}, %out[%c0] : {wide}, !pto.ptr<f32, ub>
        """,
        "%in: !pto.ptr<f16, ub>, %out: !pto.ptr<f32, ub>",
    )
    row = shown(text, f"{name} =").splitlines()[-1]
    assert re.fullmatch(r"- \*\*Assigned layout:\*\* `#pto.vmi.layout<[^`]*>`, in 2 registers", row)
