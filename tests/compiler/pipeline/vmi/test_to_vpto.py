import pytest

from compiler.diagnostics import CompileError
from tests.compiler.pipeline.vmi.shorthand import ARGUMENTS, program, spelled
from tests.support import compiled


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
    assert lowered.count("pto.vstus") == 2


@pytest.mark.parametrize(
    ("code", "statement"),
    [
        ("memory-space", "pto.vmi.vstore %x, %global[%n] : <64xf32>, !pto.ptr<f32, gm>"),
        ("attribute-value", '%m = pto.vmi.cmpf "uno", %x, %x : <64xf32>, <64xf32> -> <64xpred>'),
        ("element-type", '%y = pto.vmi.vload %f[%n] {dist_mode = "unpack"} : f32* -> <64xf16>'),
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
