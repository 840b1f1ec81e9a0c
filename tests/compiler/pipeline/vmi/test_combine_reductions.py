import re

import pytest

from tests.support import compiled

MASK = "!pto.mask<b32>"


def combined(
    reduction, combination, second_mask="%again", lanes="PAT_VL1", element="64xf32", total=None
):
    source, total = f"!pto.vreg<{element}>", f"!pto.vreg<{total or element}>"
    text = f"""
        func.func @f(%a: {source}, %b: {source}, %unknown: {MASK}) -> {total} {{
          %all = pto.pset_b32 "PAT_ALL" : {MASK}
          %again = pto.pset_b32 "PAT_ALL" : {MASK}
          %first = pto.pset_b32 "{lanes}" : {MASK}
          %x = pto.{reduction} %a, %all : {source}, {MASK} -> {total}
          %y = pto.{reduction} %b, {second_mask} : {source}, {MASK} -> {total}
          %r = pto.{combination} %x, %y, %first : {total}, {total}, {MASK} -> {total}
          return %r : {total}
        }}"""
    return re.findall(r"= pto\.(v\w+)", compiled(text, "a5", passes=["vpto-combine-reductions"]))


@pytest.mark.parametrize("operation", ["add", "max", "min"])
def test_block_reductions_under_one_mask_merge(operation):
    found = combined(f"vcg{operation}", f"v{operation}", lanes="PAT_VL8")
    assert found == [f"v{operation}", f"vcg{operation}"]


def test_whole_reductions_merge_and_the_index_of_a_maximum_stays_cleared():
    assert combined("vcadd", "vadd") == ["vadd", "vcadd"]
    assert combined("vcmax", "vmax") == ["vmax", "vcmax", "vmax"]


@pytest.mark.parametrize(
    "change",
    [
        {"second_mask": "%unknown"},
        {"combination": "vmax"},
        {"lanes": "PAT_ALLF"},
        {"element": "128xi16", "total": "64xi32"},  # adding before widening could overflow
    ],
)
def test_what_could_change_the_result_keeps_its_form(change):
    found = combined(**{"reduction": "vcadd", "combination": "vadd", **change})
    assert found[:2] == ["vcadd", "vcadd"]
