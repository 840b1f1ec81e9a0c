from tests.compiler.analysis.accesses import accesses, places
from tests.compiler.pipeline.sync.kernels import TILE, negate


def starts(*lines):
    return [start for start, *_ in places(*lines)]


def test_a_while_loop_hands_its_tiles_round():
    head = f"""%r = scf.while (%a = %t0) : ({TILE}) -> {TILE} {{
          scf.condition(%p) %a : {TILE}
        }} do {{
        ^next(%b: {TILE}):
          scf.yield %t2 : {TILE}
        }}"""
    assert starts(head, negate("%r", "%t1")) == [0, 4096]


def test_a_block_argument_is_any_tile_that_a_jump_passes():
    jumps = f"cf.cond_br %p, ^join(%t1 : {TILE}), ^other\n^other:\ncf.br ^join(%t3 : {TILE})"
    assert starts(jumps, f"^join(%t: {TILE}):", negate("%t", "%t0")) == [2048, 6144]


def test_a_pointer_that_went_through_an_integer_keeps_its_argument():
    (access,) = accesses(
        "%number = pto.ptrtoint %y : !pto.ptr<f32> -> i64",
        "%back = pto.inttoptr %number : i64 -> !pto.ptr<f32>",
        "pto.store_scalar %one, %back[%c0] : !pto.ptr<f32>, f32",
    )
    assert access.regions[0].root.name_hint == "y"
