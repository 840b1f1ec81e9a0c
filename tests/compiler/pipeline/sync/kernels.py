"""Kernels for the synchronisation tests, written in a few words or drawn at random."""

from itertools import count

import numpy as np

from compiler.diagnostics import CompileError
from compiler.dialect.ir import functions
from compiler.simulator.launch import run_kernel
from compiler.simulator.machine import Settings
from compiler.simulator.races import RaceDetector
from compiler.targets import ARCH_NAMES
from tests.support import kernel

TILE = "!pto.tile_buf<vec, 8x64xf32>"
HALF = "!pto.tile_buf<vec, 8x32xf32>"
WINDOW = "!pto.partition_tensor_view<8x64xf32>"
TILE_BYTES = 8 * 64 * 4
ARGUMENTS = "%x: !pto.ptr<f32>, %y: !pto.ptr<f32>, %n: index, %m: index, %p: i1, %q: i1"
SIGNATURE = "!pto.ptr<f32>, !pto.ptr<f32>, index, index, i1, i1"
_HELPERS_PLACE = 88 * TILE_BYTES  # above the kernel's tiles
_fresh = count()


def program(*lines, tiles=None):
    """Tiles `%t0`... at the given addresses, and tensors `%X` and `%Y` of 128 rows."""
    head = [f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 3, 8, 32, 64, 128)]
    head.append("%one = arith.constant 1.0 : f32")
    head += [
        f"%{name.upper()} = pto.make_tensor_view %{name}, shape = [%c128, %c64], "
        "strides = [%c64, %c1] : !pto.tensor_view<128x64xf32>"
        for name in "xy"
    ]
    for index, address in enumerate(tiles or [TILE_BYTES * index for index in range(4)]):
        head.append(f"%a{index} = arith.constant {address} : i64")
        head.append(f"%t{index} = pto.alloc_tile addr = %a{index} : {TILE}")
    return kernel("\n".join([*head, *lines]), ARGUMENTS)


def simulated(module, arch, n=0, m=0, p=False, q=False):
    """The `sync-*` findings of one run of a `program`."""
    arguments = [*np.zeros((2, 128, 64), np.float32), n, m, int(p), int(q)]
    settings = Settings(observer=RaceDetector())
    try:
        found = run_kernel(functions(module)[:1], ARCH_NAMES[arch], arguments, settings).findings
    except CompileError as error:
        found = error.diagnostics
    return [finding for finding in found if finding.code != "unwritten-data"]


def flag(verb, source, target, event=0):
    return f"pto.{verb}_flag[<PIPE_{source}>, <PIPE_{target}>, <EVENT_ID{event}>]"


def ordered(source, target, event=0):
    return f"{flag('set', source, target, event)}\n{flag('wait', source, target, event)}"


def _window(tensor, row):
    name = f"%w{next(_fresh)}"
    return name, (
        f"{name} = pto.partition_view {tensor}, offsets = [{row}, %c0], sizes = [%c8, %c64] "
        f": !pto.tensor_view<128x64xf32> -> {WINDOW}\n"
    )


def load(tile, tensor="%X", row="%c0"):
    window, cut = _window(tensor, row)
    return f"{cut}pto.tload ins({window} : {WINDOW}) outs({tile} : {TILE})"


def store(tile, tensor="%Y", row="%c0"):
    window, cut = _window(tensor, row)
    return f"{cut}pto.tstore ins({tile} : {TILE}) outs({window} : {WINDOW})"


def negate(source, target, type=TILE):
    return f"pto.tneg ins({source} : {type}) outs({target} : {type})"


def poke(tile):
    return f"pto.tsetval ins(%c0, %one : index, f32) outs({tile} : {TILE})"


def half(name, tile, column):
    return f"{name} = pto.subview {tile}[%c0, {column}] sizes [8, 32] : {TILE} -> {HALF}"


def loop(*body, counter="%i", upper="%n", step="%c1"):
    return "\n".join([f"scf.for {counter} = %c0 to {upper} step {step} {{", *body, "}"])


def ring(address, slots=2):
    return (
        f"%base = arith.constant {address} : i64\n"
        f"%ring = pto.alloc_multi_tile addr = %base : !pto.multi_tile_buf<{TILE}, count={slots}>"
    )


def slot(name, counter, offset, slots=2):
    return (
        f"{name}_turn = arith.addi {counter}, %c{offset} : index\n"
        f"{name}_slot = arith.remui {name}_turn, %c{slots} : index\n"
        f"{name} = pto.multi_tile_get %ring[{name}_slot] "
        f": !pto.multi_tile_buf<{TILE}, count={slots}> -> {TILE}"
    )


class RandomKernel:
    """Loops, branches, carried tiles, slots, subviews, and tiles that overlap by address."""

    def __init__(self, random, must_compile=False, has_helper=False):
        """Later passes refuse a subview of a tile that control flow chooses."""
        self.random, self.must_compile, self.has_helper = random, must_compile, has_helper
        self.slots = random.choice([2, 3])
        places = random.choice([8, 16, 40])
        addresses = [random.randrange(places) * TILE_BYTES // 2 for _ in range(places // 2)]
        tiles = [f"%t{index}" for index in range(len(addresses))]
        body = self.block(tiles, [], depth=3, length=random.randint(2, 8))
        base = random.randrange(2 * places) * TILE_BYTES
        self.text = program(ring(base, self.slots), *body, tiles=addresses)
        if has_helper:
            self.has_helper = False
            work = self.block(["%given", "%t0", "%t1"], [], depth=1)
            helper = program(
                ring(_HELPERS_PLACE + 2 * TILE_BYTES, self.slots),
                *work,
                tiles=[_HELPERS_PLACE, _HELPERS_PLACE + TILE_BYTES],
            )
            self.text += helper.replace("@kernel(", f"private @helper(%given: {TILE}, ")

    def block(self, tiles, counters, depth, length=None):
        tiles, lines = list(tiles), []
        for _ in range(length or self.random.randint(1, 5)):
            makers = [self.access] * 4 + [self.loop, self.branch] * (depth > 0)
            lines += self.random.choice(makers)(tiles, counters, depth - 1)
        return lines

    def access(self, tiles, counters, _):
        pick, lines = self.random.choice, []

        def tile():
            if not counters or self.random.random() < 0.6:
                return pick(tiles)
            name = f"%s{next(_fresh)}"
            lines.append(slot(name, pick(counters), pick([0, 0, 1, 2]), self.slots))
            return name

        kind = pick(
            ["load", "store", "negate"] * 4
            + ["poke", "halves", "barrier"]
            + ["call"] * 3 * self.has_helper
        )
        if kind == "call":
            last = (
                f"func.call @helper({tile()}, %x, %y, %m, %n, %q, %p) : ({TILE}, {SIGNATURE}) -> ()"
            )
        elif kind in ("load", "store"):
            move = load if kind == "load" else store
            last = move(tile(), pick(["%X", "%Y"]), pick(["%c0", "%c8", "%c32", *counters]))
        elif kind == "halves":
            names = [f"%h{next(_fresh)}" for _ in range(2)]
            whole = (lambda: pick(tiles[:2])) if self.must_compile else tile
            halves = [half(name, whole(), pick(["%c0", "%c32"])) for name in names]
            last = "\n".join([*halves, negate(*names, HALF)])
        elif kind == "barrier":
            last = f"pto.barrier <PIPE_{pick(['ALL', 'MTE2', 'MTE3'])}>"
        else:
            last = poke(tile()) if kind == "poke" else negate(tile(), tile())
        return [*lines, last]

    def loop(self, tiles, counters, depth):
        pick, name = self.random.choice, f"%i{next(_fresh)}"
        upper, step = pick(["%n", "%n", "%m", "%c1", "%c3"]), pick(["%c1", "%c1", "%c1", "%c2"])
        if self.random.random() < 0.7:
            body = self.block(tiles, [*counters, name], depth)
            return [loop(*body, counter=name, upper=upper, step=step)]
        ping, pong = f"{name}_ping", f"{name}_pong"
        lines = [
            f"{name}_out:2 = scf.for {name} = %c0 to {upper} step {step} "
            f"iter_args({ping} = {pick(tiles)}, {pong} = {pick(tiles)}) -> ({TILE}, {TILE}) {{",
            *self.block([*tiles[:2], ping, pong], [*counters, name], depth),
            f"scf.yield {pong}, {ping} : {TILE}, {TILE}\n}}",
        ]
        tiles.append(f"{name}_out#0")
        return lines

    def branch(self, tiles, counters, depth):
        pick, name = self.random.choice, f"%b{next(_fresh)}"
        condition, lines = pick(["%p", "%q"]), []
        if counters:
            condition = f"{name}_if"
            test = f"{pick(['eq', 'ne', 'ult'])}, {pick(counters)}, {pick(['%c0', '%c1', '%c2'])}"
            lines.append(f"{condition} = arith.cmpi {test} : index")
        then, otherwise = (self.block(tiles, counters, depth) for _ in range(2))
        if self.random.random() < 0.4:
            return [*lines, f"scf.if {condition} {{", *then, "}"]
        lines += [f"{name} = scf.if {condition} -> ({TILE}) {{", *then]
        lines += [f"scf.yield {pick(tiles)} : {TILE}", "} else {", *otherwise]
        lines += [f"scf.yield {pick(tiles)} : {TILE}", "}"]
        tiles.append(name)
        return lines
