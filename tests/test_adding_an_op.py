"""Adds `pto.tnand` by the steps of "How to add" in docs/architecture.md, and by nothing else."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import pto_ls
from compiler.dialect.kinds import TILE
from compiler.dialect.routines import READS_AGAIN
from compiler.dialect.rules import element_types, same_element
from compiler.dialect.spec import DECLARED
from compiler.dialect.tile.scratch import like
from compiler.dialect.tile.signatures import INTEGERS, VECTOR_OP, ins_tmp_outs
from compiler.emit.bytecode.reader import decode_module
from compiler.emit.bytecode.writer import encode_module
from compiler.emit.cpp.calls import call
from compiler.emit.cpp.ops import EMITTERS
from compiler.simulator.machine.decoding import DECODERS, action
from compiler.simulator.numerics.data import lanewise
from compiler.templates import selection
from compiler.templates.builder.loops import ALIKE, vector_template
from compiler.templates.ops.vector.elementwise import map_elements
from tests.pto_ls.analysis.cursors import check_hover, marked
from tests.support import codes, compiled, kernel, module_of, printed

DOC = "Takes the bitwise NAND of two tiles."
TILE_TYPE, VIEW = "!pto.tile_buf<vec, 4x128xi16>", "!pto.partition_tensor_view<4x128xi16>"


@pytest.fixture(scope="module", autouse=True)
def _tnand():
    VECTOR_OP.family("Element-wise, two tiles").op(
        "tnand",
        DOC,
        **ins_tmp_outs(src0=TILE.read, src1=TILE.read),
        scratch=like("dst"),
        in_place=READS_AGAIN,
        rules=[same_element("src0 src1 dst"), element_types("dst", INTEGERS)],
    )

    EMITTERS["pto.tnand"] = call("TNAND(dst, src0, src1, tmp)")

    @vector_template("tnand", "nand", ALIKE)
    def nand(t):
        """Two instructions for each pair of registers."""
        map_elements(t, lambda lhs, rhs: lhs.apply("vand", rhs).apply("vnot"))

    @action("pto.tnand")
    def _nand(core, src0, src1, dst):
        sources = (source.read(core, dst.valid) for source in (src0, src1))
        dst.write(core, lanewise(lambda lhs, rhs: ~(lhs & rhs), *sources))

    yield
    for table in (DECLARED, EMITTERS, selection._DECLARED, DECODERS):
        del table["pto.tnand"]


def program(result="%c"):
    lines = [f"%k{n} = arith.constant {n} : index" for n in (0, 1, 4, 128)]
    for name in "abc":
        lines += [
            f"%{name}_all = pto.make_tensor_view %{name}_gm, shape = [%k4, %k128], "
            "strides = [%k128, %k1] : !pto.tensor_view<4x128xi16>",
            f"%{name}_part = pto.partition_view %{name}_all, offsets = [%k0, %k0], "
            "sizes = [%k4, %k128] : !pto.tensor_view<4x128xi16>",
            f"%{name} = pto.alloc_tile : {TILE_TYPE}",
        ]
    lines += [
        f"pto.tload ins(%a_part : {VIEW}) outs(%a : {TILE_TYPE})",
        f"pto.tload ins(%b_part : {VIEW}) outs(%b : {TILE_TYPE})",
        f"pto.tnand ins(%a, %b : {TILE_TYPE}, {TILE_TYPE}) outs({result} : {TILE_TYPE})",
        f"pto.tstore ins({result} : {TILE_TYPE}) outs(%c_part : {VIEW})",
    ]
    arguments = ", ".join(f"%{name}_gm: !pto.ptr<i16>" for name in "abc")
    return kernel("\n".join(lines), arguments, "pto.kernel")


def test_it_is_verified():
    assert codes(program()) == []
    assert codes(program().replace("i16", "f16")) == ["element-type"]


def test_it_gets_a_scratch_tile_of_its_own():
    cpp = compiled(program(), sync="insert")
    assert "TNAND(c, a, b, tmp);" in cpp
    addresses = {line.split(",")[1] for line in cpp.splitlines() if "TASSIGN(" in line}
    assert len(addresses) == 4


def test_it_is_synchronised_with_the_loads_and_the_store():
    before, after = compiled(program(), sync="insert").split("TNAND")
    assert "wait_flag(PIPE_MTE2, PIPE_V" in before
    assert "wait_flag(PIPE_V, PIPE_MTE3" in after.partition("TSTORE")[0]


def test_it_is_warned_of_in_place():
    assert codes(program(), stage="pipeline", sync="insert") == []
    assert codes(program("%a"), stage="pipeline", sync="insert") == ["overlapping-operands"]


@pytest.mark.parametrize("is_lowered", [False, True])
def test_it_runs_as_written_and_as_vpto(is_lowered):
    text = program()
    if is_lowered:
        text = compiled(text, "a5", backend="vpto", output="vpto", sync="insert", verify=False)
        assert "pto.tnand" not in text
    a, b, c = np.random.default_rng(0).integers(-999, 999, (3, 512), np.int16)
    pto_ls.run(pto_ls.parse(text, arch="a5"), "kernel", a, b, c)
    np.testing.assert_array_equal(c, ~(a & b))


def test_it_is_stored_as_bytecode():
    assert printed(decode_module(encode_module(module_of(program())))).count("pto.tnand ins(") == 1


def test_hover_and_the_reference_describe_it():
    check_hover(marked(program(), "pto.tn$0and"), DOC)
    generator = runpy.run_path(str(Path(__file__).parent.parent / "docs/generate.py"))
    assert DOC in generator["op_reference"]().partition("#### pto.tnand\n")[2].partition("####")[0]
