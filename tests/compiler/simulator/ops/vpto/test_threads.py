import numpy as np
import pytest

from pto_ls import CompileError
from tests.support import run_instructions

THREAD = np.arange(40)
STORE = "pto.store %r, %0[%at] : gm<i32>, i32"


def from_threads(statements):
    result = np.zeros(40, np.int32)
    run_instructions(
        f"""pto.section.simt<<<40, 1, 1>>> {{
        %t = pto.get_tid_x : i32
        %at = arith.index_cast %t : i32 to index
        {statements}
        }}""",
        result,
    )
    return result


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("pto.redux_add %t : i32 -> i32", np.where(THREAD < 32, 496, 284)),
        ("pto.redux_addi %t : i32 -> i32", np.where(THREAD < 32, 496, 284)),
        ("pto.redux_maxi %t signed : i32 -> i32", np.where(THREAD < 32, 31, 39)),
        (
            "pto.shuffle_down %t, #1:i32 {width = 16 : i32, bound = 3 : i32} : i32, i32 -> i32",
            THREAD + (THREAD % 16 < 3),
        ),
        (
            "pto.shuffle_up %t, #1:i32 {bound = 3 : i32} : i32, i32 -> i32",
            THREAD - (THREAD % 32 > 3),
        ),
        ("pto.shuffle_bfly %t, #1:i32 : i32, i32 -> i32", THREAD ^ 1),
        ("pto.shuffle_up %t, #1:i32 : i32, i32 -> i32", THREAD - (THREAD % 32 > 0)),
        ("pto.mulhi #-1:i32, %t unsigned : i32, i32 -> i32", np.maximum(THREAD - 1, 0)),
        ("pto.prmt #1:i32, %t, #4372:i32 : i32, i32, i32 -> i32", [1] * 40),
    ],
)
def test_each_thread_s_result(statement, expected):
    assert np.array_equal(from_threads(f"%r = {statement}\n{STORE}"), expected)


def test_diverged_lanes_meet_again():
    found = from_threads(f"""
        %low = arith.cmpi slt, %t, #3:i32 : i32
        %v = scf.if %low -> i32 {{
          %few = pto.vote_ballot %low : i1 -> i32
          scf.yield %few : i32
        }} else {{
          scf.yield #0:i32 : i32
        }}
        %r = pto.redux_add %v : i32 -> i32
        {STORE}""")
    assert found.tolist() == [3 * 0b111] * 32 + [0] * 8


def test_a_barrier_waits_for_every_atomic():
    found = from_threads(f"""
        %old = pto.atomic_add %0, #1:i32 : gm<i32>, i32 -> i32
        pto.syncthreads
        %r = pto.load %0[#0:index] : gm<i32> -> i32
        {STORE}""")
    assert (found == 40).all()


def test_a_call_starts_the_configured_threads():
    result = np.zeros(1, np.int32)
    run_instructions(
        """pto.store_vfsimt_info #2:i32, #3:i32, #4:i32 : i32, i32, i32
           func.call @add(%0) : (gm<i32>) -> ()""",
        result,
        after="""func.func @add(%sum: !pto.ptr<i32, gm>) attributes {pto.simt_entry} {
          %z = pto.get_tid_z : i32
          %old = pto.atomic_add %sum, %z : !pto.ptr<i32, gm>, i32 -> i32
          return
        }""",
    )
    assert result[0] == 12


def test_a_fault_names_its_thread():
    with pytest.raises(CompileError) as raised:
        from_threads(
            "%next = arith.addi %at, #1:index : index\npto.store %t, %0[%next] : gm<i32>, i32"
        )
    assert "thread 39" in raised.value.diagnostics[0].message


def test_a_thread_resumes_what_it_kept_in_an_earlier_launch():
    result, launch = np.zeros(4, np.int32), "<<<#4:i32, #1:i32, #1:i32>>>(%0) : (gm<i32>) -> ()"
    run_instructions(
        f"pto.simt_launch @first{launch}\npto.simt_launch @second{launch}",
        result,
        after="""func.func @first(%out: !pto.ptr<i32, gm>) attributes {pto.simt_entry} {
          %mask = pto.get_lanemask_le : i32
          pto.keep %mask {slot = 0 : i64} : i32
          return
        }
        func.func @second(%out: !pto.ptr<i32, gm>) attributes {pto.simt_entry} {
          %mask = pto.resume {slot = 0 : i64} : i32
          %t = pto.get_tid_x : i32
          %at = arith.index_cast %t : i32 to index
          pto.store %mask, %out[%at] : !pto.ptr<i32, gm>, i32
          return
        }""",
    )
    assert result.tolist() == [1, 3, 7, 15]


def test_a_scalar_conversion_rounds_as_told():
    found = from_threads(f"""
        %f = arith.sitofp %t : i32 to f32
        %root = pto.sqrt %f : f32 -> f32
        %r = pto.convert %root round(c) sat signed : f32 -> i32
        {STORE}""")
    assert np.array_equal(found, np.ceil(np.sqrt(THREAD)))
