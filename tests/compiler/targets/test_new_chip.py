"""A copy of the source gets one more file in `compiler/targets/`, and nothing else."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.compiler.pipeline.sync.kernels import TILE, load, negate, ordered, program
from tests.support import kernel

ROOT = Path(__file__).parents[3]
DESCRIPTION = """
from compiler.chip import KIB, ON_CHIP_SPACES, Arch, Memory, Pipe
from compiler.targets.a3 import A3

TOY = Arch(
    name="toy",
    chips=("toy",),
    aliases=(),
    label="Toy",
    devices=("Toy1",),
    isa="a2a3",
    memories=dict.fromkeys(ON_CHIP_SPACES, Memory(32 * KIB, 8 * KIB)),
    in_order_pipes=(Pipe.S, Pipe.V),
    event_ids=2,
    cross_core_flags=4,
    has_vector_registers=False,
    has_dma_loops=False,
    has_buffer_locks=False,
    has_fp4=False,
    has_intra_block_flags=False,
    signals_need_base_address=True,
    queues_deliver_on_chip=False,
    unsplit_queues_reach_one_core=False,
    left_is_column_major=False,
    timing=A3.timing,
    llvm_processor="toy",
    llvm_features="+ATOMIC",
)
"""
LAUNCH = ("zeros:128x64", "zeros:128x64", "0", "0", "0", "0")


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs Python on the copy, with a text as its input."""
    home = tmp_path_factory.mktemp("toy")
    for package in ("compiler", "pto_ls"):
        shutil.copytree(ROOT / package, home / package)
    (home / "compiler/targets/toy.py").write_text(DESCRIPTION)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (home, ROOT)))}

    def run(text, *arguments):
        (home / "kernel.pto").write_text(text)
        command = [sys.executable, *arguments]
        done = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture
def on_both(python):
    """What a command says for the toy chip, and for A3."""

    def run(text, command, *rest):
        start = ["-m", "pto_ls", *command.split()]
        return [python(text, *start, f"--pto-arch={c}", "kernel.pto", *rest) for c in ("toy", "a3")]

    return run


def unplaced(count):
    """So many tiles are live at once."""
    tiles = [f"%t{n}" for n in range(count)]
    made = [f"{tile} = pto.alloc_tile : {TILE}" for tile in tiles]
    return kernel("\n".join([*made, *(negate(tile, tile) for tile in tiles * 2)]))


def placed(*lines, count=2):
    return program(*lines, tiles=[8192 * n for n in range(count)])


def test_the_checker_knows_its_memories_and_ids(on_both):
    signal = "pto.set_cross_block <PIPE_V>, 4"
    toy, a3 = on_both(program(ordered("V", "S", 2), signal, tiles=[32]), "--check")
    for limit in ("multiple of 8192 bytes", "EVENT_ID0 or EVENT_ID1", "from 0 to 3"):
        assert limit in toy and limit not in a3


def test_the_planner_keeps_to_its_memory(on_both):
    toy, a3 = on_both(unplaced(5), "--check")
    assert "memory-overflow" in toy and "memory-overflow" not in a3


def test_the_memory_map_shows_its_memory(on_both):
    toy, a3 = on_both(unplaced(2), "show memory")
    assert "on Toy" in toy and " of 32 KiB" in toy and "bytes 8192 to 10239" in toy
    assert " of 192 KiB" in a3 and "bytes 2048 to 4095" in a3


def test_hover_shows_where_a_tile_lies_on_it(python):
    text = 'module attributes {"pto.device-spec" = "Toy1"} {\n' + unplaced(2) + "}"
    hover = (
        "from tests.pto_ls.analysis.cursors import hovered;"
        "print(hovered(open('kernel.pto').read(), level='level2'))"
    )
    assert "bytes 8192 to 10239" in python(text.replace("%t1 =", "%t$01 ="), "-c", hover)


def test_inserted_synchronisation_uses_its_ids_and_its_order(on_both):
    tiles = [f"%t{n}" for n in range(4)]
    text = placed(*map(load, tiles), *(negate(t, t) for t in tiles * 2), count=4)
    toy, a3 = on_both(text, "compile --pto-level=level3 --enable-insert-sync")
    assert set(re.findall(r"EVENT_ID(\d)", toy)) == set("01")
    assert set(re.findall(r"EVENT_ID(\d)", a3)) == set("0123")
    assert "pipe_barrier(PIPE_V)" not in toy and "pipe_barrier(PIPE_V)" in a3


def test_the_simulator_runs_its_vector_pipe_in_order(on_both):
    work = load("%t0"), ordered("MTE2", "V"), negate("%t0", "%t1"), negate("%t1", "%t0")
    toy, a3 = on_both(placed(*work), "run", *LAUNCH)
    assert "sync-" not in toy and "error" not in toy and "sync-" in a3


def test_the_simulator_has_only_its_memory(on_both):
    toy, a3 = on_both(placed(load("%t4"), count=5), "run", *LAUNCH)
    assert "out-of-bounds" in toy and "out-of-bounds" not in a3


def test_the_simulator_has_only_its_event_ids(on_both):
    halves = (f"pto.{verb}_flag_dyn[<PIPE_V>, <PIPE_S>, %c2]" for verb in ("set", "wait"))
    toy, a3 = on_both(placed(*halves), "run", *LAUNCH)
    assert "the event id is 2, but Toy has 0 to 1" in toy and "event id" not in a3
