from tests.compiler.pipeline.shared.sketches import refusal, sketch


def test_a_pointer_made_from_an_integer_takes_no_offset():
    body = """%at = arith.constant 64 : i64; %p = pto.inttoptr %at : i64 -> !pto.ptr<f32>
        %q = pto.addptr %p, %n : !pto.ptr<f32> -> !pto.ptr<f32>"""
    assert refusal(sketch(body)).code == "operand-value"
