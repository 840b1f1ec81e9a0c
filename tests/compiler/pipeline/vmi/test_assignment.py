"""Which layouts and granularities are chosen, and what is refused."""

import re

import pytest

from compiler.chip import Arch
from compiler.diagnostics import CompileError
from compiler.pipeline.manager import Compilation
from compiler.pipeline.options import Options
from tests.support import compiled, kernel, module_of, underlined

ARGUMENTS = "%f: !pto.ptr<f32, ub>, %h: !pto.ptr<f16, ub>, %n: index"


def spelled(text):
    text = re.sub(r"<(\d+x(?:pred|b\d+))", r"!pto.vmi.mask<\1", text)
    text = re.sub(r"(?<!mask)<(\d+x)", r"!pto.vmi.vreg<\1", text)
    text = re.sub(r"\[(contiguous|deinterleaved = \d)\]", r"#pto.vmi.layout<\1>", text)
    return re.sub(r"\b(f32|f16)\*", r"!pto.ptr<\1, ub>", text)


def program(body, arguments=ARGUMENTS):
    body = f"%c1 = arith.constant 1 : index\n%c256 = arith.constant 256 : index\n{body}"
    vector = "pto.kernel, pto.kernel_kind = #pto.kernel_kind<vector>"
    return kernel(spelled(body), spelled(arguments), vector)


def assigned(body):
    """The module's ops after assignment, and the layout of each value that has a name."""
    module = module_of(program(body), "a5")
    Compilation(Options(), Arch.A5).run(["vmi-layout-assignment"], module)
    vmi = [op for op in module.nested() if op.spec.level == "vmi"]
    layouts = {r.name_hint: str(r.type.layout)[16:-1] for op in vmi for r in op.results}
    return [op.name.removeprefix("pto.vmi.") for op in vmi], layouts


def reported(text):
    return underlined(text, "a5", "pipeline", backend="vpto")


def test_a_short_narrow_vector_lies_in_the_lanes_that_it_widens_to():
    ops, layouts = assigned("""
        %x = pto.vmi.vload %h[%n] : f16* -> <64xf16>
        %y = pto.vmi.vcvt %x : <64xf16> -> <64xf32>
        pto.vmi.vstore %y, %f[%n] : <64xf32>, f32*""")
    assert layouts == {"x": "contiguous, lane_stride = 2", "y": "contiguous"}
    assert ops == ["load", "vcvt", "store"]


SUMS = """
    %mask = pto.vmi.create_mask %c256 : index -> <256xpred>
    %sums = pto.vmi.vcadd %y, %mask {group = 8, reassoc} : <256xf32>, <256xpred> -> <8xf32>
    pto.vmi.vstore %sums, %f[%n], %c1 {group = 8} : <8xf32>, f32*"""


def test_a_reduction_by_groups_decides_the_layouts_before_it():
    ops, layouts = assigned(f"""
        %x = pto.vmi.vload %h[%n] : f16* -> <256xf16>
        %y = pto.vmi.vcvt %x : <256xf16> -> <256xf32>{SUMS}""")
    assert layouts["x"] == "deinterleaved = 2"
    assert layouts["y"] == layouts["mask"] == "deinterleaved = 4"
    assert layouts["sums"] == "num_groups = 8, slots = 8"
    assert "ensure_layout" not in ops


def test_a_conversion_is_a_hint_on_the_op_that_needs_it():
    ((code, text),) = reported(program(f"%y = pto.vmi.vload %f[%n] : f32* -> <256xf32>{SUMS}"))
    assert code == "layout-conversion"
    assert "pto.vmi.vcadd" in text


def test_a_given_layout_stays_and_guides_its_neighbours():
    _, layouts = assigned("""
        %x = pto.vmi.vload %h[%n] : f16* -> <128xf16, [contiguous]>
        %y = pto.vmi.vcvt %x : <128xf16, [contiguous]> -> <128xf32>
        %z = pto.vmi.vexp %y : <128xf32> -> <128xf32>""")
    assert layouts == {"x": "contiguous", "y": "deinterleaved = 2", "z": "deinterleaved = 2"}


def test_a_computed_mask_is_converted_for_another_width_but_a_constant_is_made_twice():
    ops, _ = assigned("""
        %first = pto.vmi.create_mask %n : index -> <64xpred>
        %x = pto.vmi.vload %f[%n] : f32* -> <64xf32>
        %y = pto.vmi.vload %h[%n] : f16* -> <64xf16>
        %less = pto.vmi.vcmp %x, %x, %first {cmp = "lt"} : <64xf32>, <64xf32>, <64xpred> -> <64xpred>
        pto.vmi.vstore %y, %h[%n], %less : <64xf16>, f16*, <64xpred>
        pto.vmi.vstore %y, %h[%n], %first : <64xf16>, f16*, <64xpred>""")
    assert ops.count("create_mask") == 2
    assert ops.count("ensure_mask_granularity") == 1


@pytest.mark.parametrize(("attributes", "calls"), [("", 0), ("attributes {no_inline}", 1)])
def test_helpers_are_inlined_unless_they_say_no(attributes, calls):
    helper = spelled(f"""func.func private @save(%x: <128xf32>, %f: f32*, %n: index) {attributes} {{
        pto.vmi.vstore %x, %f[%n] : <128xf32>, f32*
        return }}""")
    text = program("""
        %x = pto.vmi.vload %f[%n] : f32* -> <128xf32>
        func.call @save(%x, %f, %n) : (<128xf32>, f32*, index) -> ()""")
    lowered = compiled(text + helper, "a5", passes=["inline", "vmi-to-vpto"])
    assert lowered.count("call @save") == calls
    assert lowered.count("pto.vsts") == 2


@pytest.mark.parametrize(
    ("code", "statement"),
    [
        ("memory-space", "pto.vmi.vstore %x, %global[%n] : <64xf32>, !pto.ptr<f32, gm>"),
        ("attribute-value", '%m = pto.vmi.cmpf "uno", %x, %x : <64xf32>, <64xf32> -> <64xpred>'),
        ("unsupported", '%y = pto.vmi.vload %h[%n] {dist_mode = "unpack"} : f16* -> <64xf32>'),
        ("limit-exceeded", "%y = pto.vmi.vload %f[%n] : f32* -> <100000000xf32>"),
    ],
)
def test_refusals(code, statement):
    body = f"%x = pto.vmi.vload %f[%n] : f32* -> <64xf32>\n{statement}"
    text = program(body, f"{ARGUMENTS}, %global: !pto.ptr<f32, gm>")
    with pytest.raises(CompileError) as refusal:
        compiled(text, "a5", passes=["vmi-to-vpto"])
    (found,) = refusal.value.diagnostics
    assert found.code == code
    assert text[slice(*found.span)] in spelled(statement)


def test_a_declaration_must_state_its_layouts():
    with pytest.raises(CompileError, match="vmi-layout"):
        compiled(spelled("func.func private @outside(<64xf32>)"), "a5", passes=["vmi-to-vpto"])
    stated = spelled("func.func private @outside(<128xf32, [contiguous]>)")
    assert compiled(stated, "a5", passes=["vmi-to-vpto"]).count("!pto.vreg<64xf32>") == 2


def test_an_indirect_call_is_refused():
    type = "(<64xf32>) -> ()"
    text = program(f"func.call_indirect %callee(%x) : {type}", f"%x: <64xf32>, %callee: {type}")
    with pytest.raises(CompileError, match="unsupported"):
        compiled(text, "a5", passes=["vmi-to-vpto"])
