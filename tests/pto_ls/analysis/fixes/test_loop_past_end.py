from tests.pto_ls.analysis.cursors import fixed
from tests.support import kernel


def countdown(upper):
    tile = "!pto.tile_buf<vec, 16x64xf32, valid=?x64>"
    constants = "".join(f"%c{n} = arith.constant {n} : i32\n" for n in (0, 16, 40, 64))
    loop = f"""scf.for %row = %c0 to {upper} step %c16 : i32 {{
      %left = arith.subi %c40, %row : i32
      %most = arith.minsi %left, %c16 : i32
      %rows = arith.index_cast %most : i32 to index
      %t = pto.alloc_tile valid_row = %rows : {tile}
      pto.texpands ins(%x : f32) outs(%t : {tile})
    }}"""
    return kernel(constants + loop, "%x: f32")


def test_the_loop_ends_with_a_constant_of_its_own_type():
    assert fixed(countdown("%c64"), unsafe=True, sync="insert") == countdown("%c40")
