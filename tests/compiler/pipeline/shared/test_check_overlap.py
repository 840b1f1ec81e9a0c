from tests.compiler.pipeline.shared.sketches import lowered, refusal, sketch

PLACED = "%at = arith.constant 0 : i64; %a = pto.alloc_tile addr = %at : TILE"


def test_regrouping_scales_needs_separate_bytes():
    plain, boxed = (
        "!pto.tile_buf<vec, 16x32xui8>",
        "!pto.tile_buf<vec, 16x32xui8, slayout=row_major>",
    )

    def regroup(address):
        body = f"""{PLACED}; %far = arith.constant 4096 : i64; %near = arith.constant {address} : i64
            %t = pto.alloc_tile addr = %far : TILE; %d = pto.alloc_tile addr = %near : {boxed}
            pto.tmov ins(%a : TILE, %t : TILE) outs(%d : {boxed})"""
        return sketch(body, plain)

    assert "pto.tmov" in lowered(regroup(512), "a5", level="level3")
    assert refusal(regroup(480), "a5", level="level3").message.startswith("`src` and `dst` share")
