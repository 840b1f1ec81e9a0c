import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from xdsl.parser import Parser
from xdsl.traits import IsolatedFromAbove, IsTerminator, Pure
from xdsl.transforms.common_subexpression_elimination import cse
from xdsl.utils.exceptions import ParseError, VerifyException

from compiler.dialect.enums import ENUMS
from compiler.interop.passes import new_context
from tests.support import kernel, printed

ROOT = Path(__file__).parents[3]
EXAMPLES = sorted((ROOT / "examples").glob("*.pto"))
TILE = "!pto.tile_buf<vec, 16x16xf32>"
CONTEXT = new_context()


def parsed(text):
    return Parser(CONTEXT, text).parse_module()


def test_xdsl_opt_finds_the_dialect_by_the_entry_point_that_we_declare(tmp_path):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]
    ((name, target),) = declared["xdsl.universe"].items()
    metadata = tmp_path / "pto_ls-0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: pto-ls\nVersion: 0\n")
    (metadata / "entry_points.txt").write_text(f"[xdsl.universe]\n{name} = {target}\n")
    generic = printed((ROOT / "examples/matmul.pto").read_text(), generic=True)
    done = subprocess.run(
        [sys.executable, "-m", "xdsl.tools.xdsl_opt", "--print-op-generic"],
        input=generic,
        capture_output=True,
        text=True,
        env={**os.environ, "PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"},
    )
    assert done.returncode == 0, done.stderr
    assert printed(done.stdout, generic=True) == generic


def test_a_compilation_loads_no_dialect_of_xdsl():
    script = (
        "import pathlib, sys, pto_ls; pto_ls.compile(pathlib.Path('examples/add.pto'));"
        "print([m for m in sys.modules if m.startswith(('xdsl.dialects', 'compiler.interop'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "[]\n"


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_the_generic_form_verifies_and_reads_back(path):
    generic = printed(path.read_text(), generic=True)
    module = parsed(generic)
    module.verify()
    assert printed(str(module), generic=True) == generic


def test_every_case_of_every_enum_is_an_attribute():
    for enum in ENUMS.values():
        if enum.name.startswith("pto.") and not enum.is_numbered:
            for text in map(enum.spell, enum.cases):
                attribute = Parser(CONTEXT, text).parse_attribute()
                assert (str(attribute), attribute.data.text) == (text, text)


@pytest.mark.parametrize(
    "text",
    [
        "!pto.align",
        "!pto.hif8",
        "!pto.tensor_view<?x0x!pto.hif8>",
        "!pto.tile_buf<left, 16x16xf16, blayout=col_major, slayout=row_major>",
        "!pto.tile_buf<left, 16x16xf16, slayout=row_major>",
        f"!pto.multi_tile_buf<{TILE}, count=2>",
        "!pto.vmi.vreg<128xf32, #pto.vmi.layout<deinterleaved = 2>>",
    ],
)
def test_a_type_reads_and_prints(text):
    assert str(Parser(CONTEXT, text).parse_type()) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [("!pto.vreg<3xf32>", "a register is 256"), ("!pto.ptr<f32", "never closed")],
)
def test_a_wrong_type_is_refused(text, message):
    with pytest.raises(ParseError, match=message):
        Parser(CONTEXT, text).parse_type()


@pytest.mark.parametrize(
    ("op", "message"),
    [
        (f'"pto.tabs"(%t, %n) : ({TILE}, index) -> ()', "operand-type"),
        (f'"pto.tabs"(%t) : ({TILE}) -> ()', "has 1 operand here"),
        (f'"pto.tabs"(%t, %h) : ({TILE}, !pto.tile_buf<vec, 16x16xf16>) -> ()', "f16"),
        ('"pto.barrier"() : () -> ()', "missing-attribute"),
    ],
)
def test_an_op_is_verified_by_its_declaration(op, message):
    module = parsed(kernel(op, f"%t: {TILE}, %h: !pto.tile_buf<vec, 16x16xf16>, %n: index"))
    with pytest.raises(VerifyException, match=message):
        module.verify()


def test_the_classes_have_traits():
    assert CONTEXT.get_op("pto.addi").has_trait(Pure)
    assert not CONTEXT.get_op("pto.divi").has_trait(Pure)
    assert CONTEXT.get_op("pto.yield").has_trait(IsTerminator)
    assert CONTEXT.get_op("pto.strict_vecscope").has_trait(IsolatedFromAbove)


def test_cse_merges_pointers_but_no_tiles():
    body = f"""
        %q = pto.addptr %p, %n : !pto.ptr<f32> -> !pto.ptr<f32>
        %r = pto.addptr %p, %n : !pto.ptr<f32> -> !pto.ptr<f32>
        %x = pto.load_scalar %q[%n] : !pto.ptr<f32> -> f32
        pto.store_scalar %x, %r[%n] : !pto.ptr<f32>, f32
        %a = pto.alloc_tile : {TILE}
        %b = pto.alloc_tile : {TILE}
        pto.tabs ins(%a : {TILE}) outs(%b : {TILE})
    """
    module = parsed(printed(kernel(body, "%n: index, %p: !pto.ptr<f32>"), generic=True))
    cse(module)
    ops = [op for op in module.walk() if op.name.startswith("pto.")]
    assert [op.name for op in ops].count("pto.addptr") == 1
    assert ops[-1].all("src") != ops[-1].all("dst")
