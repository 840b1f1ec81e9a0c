"""The repairs of spellings from before ptoas 0.57."""

import numpy as np
import pytest

import pto_ls
from tests.pto_ls.analysis.cursors import fixed
from tests.support import codes, findings, kernel

REGISTER, POINTER = "!pto.vreg<64xf32>", "!pto.ptr<f32, ub>"
CONSTANTS = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (0, 1, 32))


def tile(shape, valid=None):
    return f"!pto.tile_buf<vec, {shape}{f', valid={valid}' if valid else ''}>"


def repaired(body, arguments="", **settings):
    """The text after the safe fixes, which must leave no finding."""
    text = fixed(kernel(CONSTANTS + body, arguments), **settings)
    assert codes(text, settings.get("arch")) == []
    return text


def test_strides_get_their_comma():
    view = "%v = pto.make_tensor_view %p, shape = [%c32] strides = [%c1] : !pto.tensor_view<?xf32>"
    assert "[%c32], strides" in repaired(view, "%p: !pto.ptr<f32>")


@pytest.mark.parametrize(
    ("valid", "offset", "ending"),
    [
        ("1x64", "%c32", "sizes [1, 32] :"),
        ("1x32", "%c32", "sizes [1, 32] :"),  # the second half of a double buffer
        ("1x48", "%c32", "sizes [1, 32] valid [%c1, %c16_part] :"),
        ("1x64", "%at", "sizes [1, 32] valid [%c1, %valid_col_part] :"),
    ],
)
def test_a_subset_keeps_its_valid_shape(valid, offset, ending):
    type = tile("1x64xf32", valid)
    body = f"%part = pto.subset %t[%c0, {offset}] sizes [1, 32] : {type}"
    assert f"pto.subview %t[%c0, {offset}] {ending}" in repaired(body, f"%t: {type}, %at: index")


@pytest.mark.parametrize(("valid", "offset", "wanted"), [(48, 32, 16), (24, 24, 24), (64, 8, 32)])
def test_a_subset_of_a_dynamic_tile_computes_its_valid_shape(valid, offset, wanted):
    whole, part = tile("1x64xf32", "1x?"), tile("1x32xf32", "1x?")
    body = f"""%t = pto.alloc_tile valid_col = %n : {whole}
%part = pto.subset %t[%c0, %at] sizes [1, 32] : {whole}
%rows, %cols = pto.get_validshape %part : {part}
%wide = arith.index_cast %cols : index to i32
pto.store_scalar %wide, %out[%c0] : !pto.ptr<i32>, i32"""
    text, out = repaired(body, "%out: !pto.ptr<i32>, %n: index, %at: index"), np.zeros(1, np.int32)
    pto_ls.run(pto_ls.parse(text), "kernel", out, valid, offset)
    assert out[0] == wanted


def test_a_subset_whose_valid_shape_is_unknown_is_explained_but_not_fixed():
    type = tile("1x64xf32", "1x?")
    body = f"{CONSTANTS}%part = pto.subset %t[%c0, %c0] sizes [1, 32] : {type}"
    (found,) = findings(kernel(body, f"%t: {type}"))
    assert "use `pto.subview`" in found.message
    assert not found.fixes


def test_a_gather_by_mask_goes_along_rows():
    src, dst = tile("1x64xf32"), tile("1x32xf32")
    pattern = "{maskPattern = #pto.mask_pattern<P0101>}"
    body = f"pto.tgather ins(%s, {pattern} : {src}) outs(%d : {dst})"
    assert f'{src}, "row")' in repaired(body, f"%s: {src}, %d: {dst}")


DATA, INDICES = tile("1x64xf32"), tile("1x64xi32")
GATHER = f"pto.tgather ins(%s, %i : {DATA}, {INDICES}) outs(%d : {DATA})\n"
GATHERED = f"%s: {DATA}, %i: {INDICES}, %d: {DATA}"


def test_each_gather_by_index_gets_a_scratch_tile():
    text = repaired(GATHER * 2, GATHERED, sync="insert")
    assert f"%scratch1 = pto.alloc_tile : {INDICES}\n  pto.tgather ins(%s, %i, %scratch1 :" in text


def test_a_scratch_tile_is_not_safe_among_the_users_own_flags_or_addresses():
    flag = "pto.set_flag[<PIPE_V>, <PIPE_MTE3>, <EVENT_ID0>]"
    placed = f"%t = pto.alloc_tile addr = %at : {DATA}"
    for other, safety in ((flag, [False]), (placed, [])):
        (found,) = findings(kernel(GATHER + other, f"{GATHERED}, %at: i64"))
        assert [fix.safe for fix in found.fixes] == safety


def test_masks_get_their_granularity_and_post_updates_their_names():
    body = f"""%all = pto.pset_b32 "PAT_ALL" : !pto.mask
%half = pto.pset_b16 "PAT_ALL" : !pto.mask
%none = pto.pnot %half, %half : !pto.mask, !pto.mask -> !pto.mask
%v, %next = pto.vlds_post %p[%c32] : {POINTER} -> {REGISTER}, {POINTER}
%after = pto.vsts_post %v, %next[%c32], %all : {REGISTER}, {POINTER}, !pto.mask -> {POINTER}"""
    text = repaired(body, f"%p: {POINTER}", arch="a5", backend="vpto")
    assert "!pto.mask<b16>, !pto.mask<b16> -> !pto.mask<b16>" in text
    assert f"pto.vsts %v, %next[%c32], %all : {REGISTER}, {POINTER}, !pto.mask<b32> ->" in text


def test_the_ffts_parameter_becomes_a_pointer_unless_it_has_another_use():
    body, parameter = "pto.set_ffts %f : memref<256xi64>", "%f: memref<256xi64>"
    assert "memref" not in repaired(body, parameter)
    (found,) = findings(
        kernel(f"{body}\n%x = memref.load %f[%i] : memref<256xi64>", f"{parameter}, %i: index")
    )
    assert not found.fixes


@pytest.mark.parametrize(
    ("statement", "offered"),
    [
        ("pto.barier <PIPE_ALL>", ["pto.barrier"]),
        ("pto.barier %n : index", []),
        ('%x = "arith.addii"(%n, %n) : (index, index) -> index', ["arith.addi"]),
        ("%x = arith.addff %n, %n : index", []),
        ("scf.forr %i = %n to %n step %n {\n}", ["scf.for"]),
        (f"%x = pto.vrec %v, %m : {REGISTER}, !pto.mask<b32> -> {REGISTER}", []),
    ],
)
def test_a_guessed_name_is_a_fix_only_if_its_statement_then_verifies(statement, offered):
    (found,) = findings(kernel(statement, f"%n: index, %v: {REGISTER}, %m: !pto.mask<b32>"), "a5")
    assert [fix.edits[0].text for fix in found.fixes] == offered
