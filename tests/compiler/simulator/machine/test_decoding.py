from compiler.dialect.registry import all_ops
from compiler.simulator.machine.decoding import DECODERS, load_level
from tests.compiler.simulator.tile_kernels import fault_of
from tests.support import run_instructions

UNDOCUMENTED = {"pto.vaddreluconv", "pto.vmulconv", "pto.vselrv2"}
UNDOCUMENTED |= {
    f"pto.{name}"
    for name in """mte_l1_l0a_3d load_l1_to_l0a_3d set_l3d_fmatrix set_padding set_l3d_rpt
    bridge.instance bridge.call bridge.object.create session_init sdma_gm_gm
    set_img2col_rpt set_img2col_padding set_fmatrix timg2col tdump""".split()
}
CONVERSIONS = {"pto.ftof", "pto.ftoi", "pto.itof"}


def test_every_op_whose_result_is_documented_has_a_decoder():
    for level in {spec.level for spec in all_ops().values()}:
        load_level(level)
    declared = {name for name, spec in all_ops().items() if not spec.is_terminator}
    rewritten = {name for name, spec in all_ops().items() if spec.level == "scalar"} - CONVERSIONS
    assert set(DECODERS) == declared - rewritten - UNDOCUMENTED - {"builtin.module", "func.func"}


def test_an_op_without_one_says_so():
    body = """pto.vecscope {
        %a = pto.vbr #1:i32 : i32 -> vreg<64xi32>
        %b = pto.vselrv2 %a, %a : vreg<64xi32>, vreg<64xi32> -> vreg<64xi32>
    }"""
    message = "pto-ls does not support `pto.vselrv2` in the simulator"
    assert fault_of(run_instructions, body) == ("unsupported", message)
