import random

import pytest

from tests.pto_ls.analysis.lints.instructions.kernels import P, R, check, checked, simulated, source
from tests.support import compiled

CODE = "sync-memory-barrier"
HERE = f"// <- {CODE}"
HAZARDS = [
    ("VST_VLD", "store %one, @0[0], %all\nBAR\n%v = load @0[8] HERE\nstore %v, @4096[0], %all"),
    ("VST_VST", "store %one, @0[0], %all\nBAR\nstore %one, @0[56], %few HERE"),
    ("VLD_VST", "%v = load @0[0]\nBAR\nstore %one, @0[0], %all HERE\nstore %v, @4096[0], %all"),
    ("VST_VLD", "LOOP 4 by 1\nBAR\n%v = load @0[0] HERE\nstore %v, @0[0], %all\n}"),
    (
        "VST_LD",
        f"store %one, @0[0], %all\nBAR\n%s = pto.load @0[5] : {P} -> f32 HERE\n"
        f"%v = pto.vbr %s : f32 -> {R}\nstore %v, @4096[0], %all",
    ),
]
HARMLESS = [
    "LOOP 4096 by 64\n%v = load @0[%i]\nstore %v, @0[%i], %all\n}",
    "store %one, @0[0], %few\n%v = load @0[8]\nstore %v, @4096[0], %all",
    "store %one, @0[0], %all }\nSCOPE\n%v = load @0[0]\nstore %v, @4096[0], %all",
]


def scope(body):
    return f"SCOPE\n{body}\n}}"


def with_barriers(body, **options):
    return compiled(source(scope(body)), "a5", backend="vpto", output="vpto", **options)


@pytest.mark.parametrize(("kind", "body"), HAZARDS)
def test_only_the_right_barrier_cures_a_hazard(kind, body):
    for barrier in ("", 'pto.mem_bar "ST_VST"'):
        faulty = scope(body.replace("BAR", barrier).replace("HERE", HERE))
        (found,) = check(faulty)
        assert found.fixes[0].edits[0].text == f'pto.mem_bar "{kind}"\n'
        assert CODE in simulated(faulty)
    cured = scope(body.replace("BAR", f'pto.mem_bar "{kind}"').replace("HERE", ""))
    check(cured)
    assert CODE not in simulated(cured)


@pytest.mark.parametrize(("kind", "body"), HAZARDS)
def test_the_pass_cures_it_too(kind, body):
    body = body.replace("BAR", "").replace("HERE", "")
    check(scope(body), memory_barriers=True)
    assert "pto.mem_bar" not in with_barriers(body)
    output = with_barriers(body, memory_barriers=True)
    assert output.count("pto.mem_bar") == 1 and not checked(output)


@pytest.mark.parametrize("body", HARMLESS)
def test_accesses_that_are_apart_or_in_order_need_no_barrier(body):
    check(scope(body))
    assert CODE not in simulated(scope(body))
    assert "pto.mem_bar" not in with_barriers(body, memory_barriers=True)


def test_an_inferred_scope_counts_as_a_written_one():
    body = scope(HAZARDS[0][1].replace("BAR", "").replace("HERE", HERE))
    bare = body.replace(
        "SCOPE", f'%all = pto.pset_b32 "PAT_ALL" : mask<b32>\n%one = pto.vbr %x : f32 -> {R}'
    )[:-1]
    check(bare)
    assert CODE in simulated(bare)
    divided = bare.replace("%v =", "DRAIN\n%v =").replace(HERE, "")
    check(divided)
    assert CODE not in simulated(divided)


def test_an_address_that_is_not_known_may_meet_any():
    gather = (
        "store %one, @0[0], %all\n%at = pto.vbr #3:i32 : i32 -> vreg<64xi32>\n"
        f"%v = pto.vgather2 @8192, %at, %all : {P}, vreg<64xi32>, mask<b32> -> {R}\n"
        "store %v, @4096[0], %all"
    )
    assert with_barriers(gather, memory_barriers=True).count('pto.mem_bar "VST_VLD"') == 1


def test_every_access_is_fenced_on_request():
    output = with_barriers(HARMLESS[0], fence_all=True)
    assert output.count('"VV_ALL"') == output.count('"SV_ALL"') == 2


def random_body(rng):
    lines, value = [], "%one"
    for number in range(rng.randint(2, 5)):
        lines += [
            f"%s{number} = arith.muli %i, #{rng.choice([0, 8, 64, 128, -64])}:index : index",
            f"%o{number} = arith.addi %s{number}, #{512 + 32 * rng.randint(0, 8)}:index : index",
        ]
        if rng.random() < 0.5:
            lines.append(f"{(value := f'%v{number}')} = load @0[%o{number}]")
        else:
            lines.append(f"store {value}, @0[%o{number}], {rng.choice(['%all', '%few'])}")
    return "LOOP 3 by 1\n" + "\n".join(lines) + f"\nstore {value}, @8192[0], %all\n}}"


def test_the_pass_leaves_no_hazard_and_a_run_finds_each_that_the_check_does():
    reported = 0
    for seed in range(25):
        body = random_body(random.Random(seed))
        assert not checked(with_barriers(body, memory_barriers=True)), body
        if checked(source(scope(body))):
            reported += 1
            assert CODE in simulated(scope(body)), body
    assert reported > 5
