from tests.compiler.pipeline.shared.sketches import lowered, refusal, sketch
from tests.support import kernel


def test_a_tail_hint_has_one_spelling_afterwards():
    def hinted(hint):
        return kernel("", attributes=f'pto.auto_sync_tail_hint = "{hint}"')

    assert '"setwait_mte3_to_s_event0"' in lowered(hinted("MTE3-to-s-event0"))
    assert refusal(hinted("none")).code == "attribute-value"


def test_a_step_must_be_positive():
    assert refusal(sketch("scf.for %i = %c0 to %n step %c0 { }")).code == "operand-value"


def test_a_struct_is_not_handed_on():
    body = """%s = pto.declare_struct -> !pto.struct<f32>
        %t = arith.select %flag, %s, %s : !pto.struct<f32>"""
    assert refusal(sketch(body)).code == "operand-type"
