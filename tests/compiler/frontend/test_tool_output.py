"""What MLIR's tools print reads as MLIR reads it. `mlir-opt` 19 accepts each valid text here."""

import pytest

from compiler.diagnostics import CompileError, apply_edits
from compiler.frontend.document import Document
from compiler.targets.a5 import A5
from pto_ls.analysis.formatting import formatting_edits
from tests.support import codes, compiled, kernel, printed, round_trip, underlined

SECTION = """\
{-#
  dialect_resources: {
    builtin: {
      weights: "0x0400000001000000FEFFFFFF"
    }
  },
  external_resources: {
    mlir_reproducer: {
      pipeline: "builtin.module(cse) // #-}"
    }
  }
#-}
"""
CARRIED = [
    "affine_map<(d0, d1)[s0] -> (d0 * 16 + s0 - d1 floordiv 2, -(d1 mod 4))>",
    "affine_map<() -> ()>",
    "affine_set<(d0)[s0] : (d0 - 1 >= 0, s0 == 0, d0 <= 4)>",
    "distinct[0]<>",
    "distinct[1]<{a = 1 : i32}>",
    "dense_resource<__elided__> : tensor<3xi32>",
    'dense<["a", "b>"]> : tensor<2x!other.string>',
    "dense<(1.0,2.0)> : tensor<1xcomplex<f32>>",
    "sparse<[[0, 1]], 1.0> : tensor<2x2xf32>",
    "array<f32: 1.500000e+00, 0x7F800000>",
    '#other.thing<{a = 1, b = "x>  %"}>',
    "#other.number<1> : i32",
    '@"a b"::@"c\\22d"',
    "tuple<i32, f32>",
    "memref<*xf32>",
    "vector<2x[4]xf32>",
    'tensor<4xf32, "encoding">',
    "tensor<0x4xf32>",
    "f128",
]


def holding(attribute):
    return f"module attributes {{t.a = {attribute}}} {{\n}}\n"


def formatted(text):
    return apply_edits(text, formatting_edits(Document(text)))


@pytest.mark.parametrize("attribute", CARRIED)
def test_an_attribute_is_printed_and_formatted_as_it_was_written(attribute):
    aliased = f"#a = {attribute}\n{holding('#a')}"
    for text in (holding(attribute), aliased):
        assert round_trip(text).startswith('module attributes {pto.target_arch = "a3", t.a = ')
        assert f"t.a = {attribute}}}" in printed(text)
        assert formatted(text) == text


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('dense<"0x01000000FEFFFFFF"> : tensor<2xi32>', "dense<[1, -2]> : tensor<2xi32>"),
        ('dense<"0x0000803F"> : vector<4xf32>', "dense<1.000000e+00> : vector<4xf32>"),
        ('dense<"0x05"> : tensor<3xi1>', "dense<[true, false, true]> : tensor<3xi1>"),
        ('dense<"0xFF"> : tensor<99xi1>', "dense<true> : tensor<99xi1>"),
        ("dense_resource<weights> : tensor<2xi32>", "dense<[1, -2]> : tensor<2xi32>"),
        ("affine_map<(i,j)[n]->(i+n,j)>", "affine_map<(d0, d1)[s0] -> (d0 + s0, d1)>"),
        ("memref<4x4xf32, affine_map<(i, j) -> (i, j)>, 1>", "memref<4x4xf32, 1>"),
        ("distinct[0]<#seven>", "distinct[0]<7 : i32>"),
    ],
)
def test_other_spellings_mean_the_same(written, meant):
    assert f"t.a = {meant}}}" in printed(f"#seven = 7 : i32\n{holding(written)}{SECTION}")


@pytest.mark.parametrize(
    ("written", "code", "place"),
    [
        ("affine_map<(d0) -> (d0 + d1)>", "syntax", "d1"),
        ("affine_map<(d0) -> (d0 >= 0)>", "syntax", ">="),
        ("affine_map<(d0) -> (d0 +)>", "syntax", "+"),
        ("memref<4xf32, affine_map<(i, j) -> (j)>>", "invalid-type", "memref<4xf32"),
        ('dense<"0x010000"> : tensor<2xi32>', "invalid-literal", '"0x010000"'),
        ('dense<"0x0G"> : tensor<1xi8>', "invalid-literal", '"0x0G"'),
        ("dense_resource<weights> : tensor<3xi32>", "invalid-literal", "weights"),
    ],
)
def test_a_wrong_attribute_is_underlined(written, code, place):
    ((found, text),) = underlined(holding(written) + SECTION)
    assert found == code
    assert text.startswith(place)


def test_a_section_is_kept_by_the_formatter_and_stands_only_at_the_top():
    assert formatted(holding("1") + SECTION) == holding("1") + SECTION
    assert codes(f"module {{\n{SECTION}}}") == ["syntax"]
    unclosed = holding("1") + SECTION.removesuffix("#-}\n")
    assert codes(unclosed) == ["syntax"]
    assert formatted(unclosed) == unclosed


def test_an_edit_to_a_blob_reaches_the_constants_that_use_it():
    text = kernel("%w = arith.constant dense_resource<weights> : vector<2xi32>") + SECTION
    edited = Document(text.replace("FEFFFFFF", ""), previous=Document(text))
    assert [found.code for found in edited.diagnostics] == ["invalid-literal"]


@pytest.mark.parametrize("options", [{}, {"backend": "vpto", "output": "llvm"}])
def test_a_constant_without_its_data_verifies_but_does_not_compile(options):
    body = """
    %w = arith.constant dense_resource<__elided__> : vector<2xi32>
    call @use(%w) : (vector<2xi32>) -> ()
    """
    kind = "pto.kernel_kind = #pto.kernel_kind<vector>"
    text = kernel(body, attributes=kind) + "func.func private @use(vector<2xi32>)"
    assert codes(text) == []
    with pytest.raises(CompileError) as refusal:
        compiled(text, "a5", **options)
    assert refusal.value.diagnostics[0].code == "unsupported"


@pytest.mark.parametrize(
    "location",
    [
        'fused<{by = "cse"}>["a.py":3:4, unknown]',
        'callsite("f"("a.py":3:4) at callsite("b.py":1:1 at unknown))',
        '"a.py":3:4 to :9',
        '"a.py":3:4 to 5:1',
    ],
)
def test_each_form_of_location_gives_its_first_place(location):
    (program,) = Document(kernel(f"%c = arith.constant 1 : i32 loc({location})")).programs
    assert str(program.location(program.units[1].nodes[1])) == 'loc("a.py":3:4)'


def test_quoted_symbols_stay_whole():
    text = kernel('call @"a.b-c (d)"() : () -> ()') + 'func.func private @"a.b-c (d)"()\n'
    assert formatted(text) == text
    assert round_trip(text).count('@"a.b-c (d)"') == 2
    assert "a.b-c" not in compiled(text)


DUMPS = """\
// -----// IR Dump After CSE (cse) //----- //
func.func @f() {
  call @g() : () -> ()
  return
}

// -----// IR Dump Before Canonicalizer (canonicalize) ('func.func' operation: @f) //----- //
#map = affine_map<(d0) -> (d0 + 1)>
module attributes {pto.target_arch = "a5"} {
  func.func private @f(memref<4xf32, #map>)
}

#map = affine_map<(d0) -> (d0 + 1)>
module attributes {pto.target_arch = "a5"} {
  func.func private @f(memref<4xf32, #map>)
}
"""


def test_each_dump_is_a_program_and_a_function_may_lack_its_module():
    programs = Document(DUMPS).programs
    assert [(p.is_excerpt, p.arch) for p in programs] == [(True, A5), (False, A5)]
    assert codes(DUMPS, stage="pipeline") == []
    assert formatted(DUMPS) == DUMPS
    assert codes(DUMPS.replace("  return", "  return %x : i32")) == ["undefined-value"]


def test_the_formatter_makes_no_heading_of_an_indented_comment():
    text = "  // -----// IR Dump After CSE (cse) //----- //\n" + kernel("")
    assert not Document(formatted(text)).programs[0].is_dump
