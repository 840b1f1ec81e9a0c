"""Signal words in global memory, which the scalar unit reaches through its data cache."""

from xdsl.ir import Block, Region

from compiler.chip import Pipe
from compiler.dialect.ir import Value
from compiler.dialect.types import I1, I32
from compiler.templates.builder.emitter import Emitter
from compiler.templates.builder.values import Held, Pointer
from compiler.templates.selection import template


def _clean_line(t: Emitter, word: Pointer) -> None:
    t.emit("dcci", word, cache="SINGLE_CACHE_LINE")


@template("cmo.cacheinvalid", "clean-first-line")
def clean_first_line(t: Emitter) -> None:
    """The line that holds the view's first element."""
    _clean_line(t, t.view("addr").pointer)


@template("comm.tnotify", "store-signal")
def store_signal(t: Emitter) -> None:
    """Earlier writes reach memory first. The word's cache line is cleaned around the store."""
    if t.op.attr("notifyOp") == "atomic_add":  # no public source names the intrinsic for that
        raise t.op.unsupported("that adds in the VPTO back end; use `--pto-backend=emitc`")
    word = t.view("signal").pointer
    t.emit("barrier", pipe=Pipe.ALL)
    t.emit("dsb", mem="DDR")
    _clean_line(t, word)
    t.emit("store_scalar", word, 0, t.op["value"])
    _clean_line(t, word)
    t.emit("dsb", mem="DDR")
    t.emit("barrier", pipe=Pipe.ALL)


def _all_compare(t: Emitter) -> Value:
    signal, how = t.view("signal"), t.op.attr("cmp")
    predicate = how if how in ("eq", "ne") else f"s{how}"
    so_far = Held(t, t.constant(1, I1))
    for position in t.positions(signal.shape, carry=[so_far]):
        word = signal.pointer + sum(i * n for i, n in zip(position, signal.strides, strict=True))
        _clean_line(t, word)
        found = t.emit("load_scalar", word, 0, value=I32).result
        holds = t.builder.value(
            "arith.cmpi", found, t.op["cmp_value"], predicate=predicate, result=I1
        )
        so_far.value = t.builder.value("arith.andi", so_far.value, holds)
    return so_far.value


@template("comm.ttest", "test-signal")
def compare_once(t: Emitter) -> None:
    """Each word is read afresh from memory."""
    t.op.result.replace_all_uses_with(_all_compare(t))


@template("comm.twait", "poll-signal")
def poll(t: Emitter) -> None:
    """The words are read afresh from memory until all of them compare."""
    test, again = Block(), Block()
    t.builder.op("scf.while", regions=[Region(test), Region(again)])
    with t.builder.inside(test):
        t.builder.op(
            "scf.condition", t.builder.value("arith.xori", _all_compare(t), t.constant(1, I1))
        )
    with t.builder.inside(again):
        t.builder.op("scf.yield")
