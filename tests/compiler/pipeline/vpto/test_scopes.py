import pytest

from tests.compiler.pipeline.vpto.lowering import lowered, names, source
from tests.support import codes, underlined

ALL = '%all = pto.pset_b32 "PAT_ALL" : mask<b32>'
LOAD = "%v = pto.vlds @ub<f32>:0[#0:index] : ub<f32> -> vreg<64xf32>"
STORE = "pto.vsts %v, @ub<f32>:0[#64:index], %all : vreg<64xf32>, ub<f32>, mask<b32>"
BARRIER = "pto.barrier <PIPE_ALL>"
VPTO = {"arch": "a5", "stage": "pipeline", "backend": "vpto"}


def test_a_loop_of_vector_ops_is_one_scope_with_a_narrow_counter():
    text = lowered(f"{ALL}\nscf.for %i = #0:index to #9:index step #2:index {{ {LOAD}\n{STORE} }}")
    assert names(text) == "vecscope pset_b32 vlds vsts"
    assert "to %c9_i16 step %c2_i16" in text


def test_a_counter_that_would_overflow_on_leaving_stays_wide():
    loop = f"scf.for %i = #0:index to #32767:index step #2:index {{ {LOAD}\n{STORE} }}"
    assert "i16" not in lowered(f"{ALL}\n{loop}")


def test_pure_registers_are_computed_again_after_a_boundary():
    filled = "%v = pto.vdup %x, %all : f32, mask<b32> -> vreg<64xf32>"
    text = lowered("\n".join([ALL, filled, BARRIER, STORE, BARRIER, STORE]), "%x: f32")
    assert names(text) == " ".join(["barrier vecscope pset_b32 vdup vsts"] * 2)


def test_a_loaded_register_cannot_cross_a_boundary():
    ((code, text),) = underlined(source("\n".join([ALL, LOAD, BARRIER, STORE])), **VPTO)
    assert code == "vector-scope"
    assert "pto.vlds" in text


def test_a_loop_whose_scalar_is_needed_later_stays_outside():
    body = f"""
        %sum = scf.for %i = #0:index to %n step #1:index iter_args(%so_far = #0:index) -> (index) {{
          {ALL}\n{LOAD}\n{STORE}
          %next = arith.addi %so_far, %i : index
          scf.yield %next : index
        }}
        pto.store_scalar #1:i32, %p[%sum] : gm<i32>, i32
    """
    text = lowered(body, "%n: index, %p: gm<i32>")
    assert text.index("scf.for") < text.index("pto.vecscope") < text.index("scf.yield")


def test_interleaved_full_masks_are_full():
    halves = (
        "%all, %rest = pto.pintlv_b32 %one, %one : mask<b32>, mask<b32> -> mask<b32>, mask<b32>"
    )
    text = lowered("\n".join([ALL.replace("%all", "%one"), halves, LOAD, STORE]))
    assert names(text) == "vecscope pset_b32 vlds vsts"


@pytest.mark.parametrize(("dist", "conversions"), [("BRC_B16", 1), ("NORM", 2)])
def test_both_halves_of_a_repeated_value_are_converted_once(dist, conversions):
    body = f"""
        {ALL}
        %halves = pto.pset_b16 "PAT_ALL" : mask<b16>
        %h = pto.vlds @ub<f16>:0[#0:index] {{dist = "{dist}"}} : ub<f16> -> vreg<128xf16>
        %even = pto.vcvt %h, %halves {{part = "EVEN"}} : vreg<128xf16>, mask<b16> -> vreg<64xf32>
        %odd = pto.vcvt %h, %halves {{part = "ODD"}} : vreg<128xf16>, mask<b16> -> vreg<64xf32>
        %v = pto.vadd %even, %odd, %all : vreg<64xf32>, vreg<64xf32>, mask<b32> -> vreg<64xf32>
        {STORE}
    """
    assert lowered(body).count("pto.vcvt") == conversions


@pytest.mark.parametrize(("dist", "widening"), [("UNPK_B16", "vbitcast"), ("NORM", "vcvt")])
def test_a_load_that_pads_with_zeros_needs_no_widening(dist, widening):
    body = f"""
        {ALL}
        %halves = pto.pset_b16 "PAT_ALL" : mask<b16>
        %h = pto.vlds @ub<ui16>:0[#0:index] {{dist = "{dist}"}} : ub<ui16> -> vreg<128xui16>
        %v = pto.vcvt %h, %halves {{part = "EVEN"}} : vreg<128xui16>, mask<b16> -> vreg<64xui32>
        {STORE.replace("f32", "ui32")}
    """
    assert names(lowered(body)).endswith(f"vlds {widening} vsts")


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (f"{ALL}\n{LOAD}\n{STORE}".replace("b32", "b16"), "mask-granularity"),
        (f"pto.vecscope {{ pto.vecscope {{ {ALL}\n{LOAD}\n{STORE} }} }}", "vector-scope"),
    ],
)
def test_what_the_vector_unit_cannot_run_is_refused(body, code):
    assert codes(source(body), **VPTO) == [code]
