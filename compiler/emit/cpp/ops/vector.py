"""What the vector unit computes on tiles."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import product

from compiler.chip import Pipe
from compiler.dialect.ir import Op, Value
from compiler.dialect.routines import PLAIN
from compiler.dialect.tile.vector.generators import fills_without_gaps
from compiler.dialect.tile.vector.sorting import histogram_byte
from compiler.dialect.tile.vector.spreading import Sized, library_misreading
from compiler.dialect.types import TileType
from compiler.emit.cpp.calls import alike, call, calls, write_call
from compiler.emit.cpp.spelling import cpp_type
from compiler.emit.cpp.subviews import VALID_GETTERS
from compiler.emit.cpp.writer import Emit, Writer
from compiler.emit.text import listed

_PRECISION = "<$precisionType>?"
_ELEMENTWISE = {
    **alike("tabs tneg tnot trelu", "(dst, src)"),
    **alike("texp tlog tsqrt trecip", f"{_PRECISION}(dst, src)"),
    "trsqrt": f"TRSQRT{_PRECISION}(dst, src, tmp)",
    **alike("tadd tsub tmul tmax tmin tand tor tshl tshr", "(dst, src0, src1)"),
    **alike("tpartadd tpartmul tpartmax tpartmin", "(dst, src0, src1)"),
    **alike("tpartargmax tpartargmin", "(dst, src0, src1, dst_idx, src0_idx, src1_idx)"),
    **alike("tprelu txor", "(dst, src0, src1, tmp)"),
    **alike("tdiv tfmod", f"{_PRECISION}(dst, src0, src1)"),
    "trem": f"TREM{_PRECISION}(dst, src0, src1, tmp)",
    "tsel": "TSEL(dst, mask, src0, src1, tmp)",
}
_WITH_SCALAR = {
    **alike("tadds tsubs tmaxs tmins taxpy tfmods tands tors tshls tshrs", "(dst, src, scalar)"),
    **alike("trems txors", "(dst, src, scalar, tmp)"),
    "tmuls": "TMULS(dst, src0, scalar)",
    "tdivs": f"TDIVS{_PRECISION}(dst, src, scalar)",
    "tlrelu": "TLRELU(dst, src, slope)",
    "tcmps": "TCMPS(dst, src, scalar, $cmpMode)",
    "tsels": "TSELS(dst, mask, src, tmp, scalar)",
    "ttri": "TTRI<!dst, $upperOrLower>(dst, diagonal)",
}
_ALONG_AN_AXIS = {
    **alike("trowexpand tcolexpand tcolprod tcolmax tcolmin", "(dst, src)"),
    **alike("trowsum trowprod trowmax trowmin", "(dst, src, tmp)"),
    **alike("trowargmax trowargmin tcolargmax tcolargmin", "(dst, src, tmp)"),
}
_BY_COLUMN = {
    **alike("tcolexpandadd tcolexpandsub tcolexpandmul", "(dst, src0, src1)"),
    **alike("tcolexpandmax tcolexpandmin tcolexpandexpdif", "(dst, src0, src1)"),
    "tcolexpanddiv": f"TCOLEXPANDDIV{_PRECISION}(dst, src0, src1)",
}
_BY_ROW = {
    **alike("trowexpandadd trowexpandsub trowexpandmul", "(dst, src0, src1, tmp)"),
    **alike("trowexpandmax trowexpandmin trowexpandexpdif", "(dst, src0, src1, tmp)"),
    "trowexpanddiv": f"TROWEXPANDDIV{_PRECISION}(dst, src0, src1, tmp)",
}
_OTHERS: dict[str, str | dict[str, str]] = {
    "tcmp": {
        "cmpMode": "TCMP(dst, src0, src1, $cmpMode)",
        "": "TCMP(dst, src0, src1, CmpMode::EQ)",
    },
    "tcolsum": {
        "tmp isBinary": "TCOLSUM(dst, src, tmp, $isBinary)",
        "tmp": "TCOLSUM(dst, src, tmp, false)",
        "": "TCOLSUM(dst, src)",
    },
    # For integers the library still asks for a scratch tile, which it does not touch.
    "tpow": {
        "tmp": f"TPOW{_PRECISION}(dst, base, exp, tmp)",
        "": f"TPOW{_PRECISION}(dst, base, exp, dst)",
    },
    "tpows": {
        "tmp": f"TPOWS{_PRECISION}(dst, src, scalar, tmp)",
        "": f"TPOWS{_PRECISION}(dst, src, scalar, dst)",
    },
    "tcvt": "TCVT(dst, src, tmp, $rmode, $sat_mode)",
    "tquant": "TQUANT<$quant_type, !dst, !src, !fp, !tmp>(dst, src, fp, tmp, &offset)",
    "tdequant": "TDEQUANT(dst, src, scale, offset)",
    "tsort32": "TSORT32(dst, src, idx, tmp)",
    "tmrgsort": {
        "block_len": "TMRGSORT(dsts, srcs, block_len)",
        "": "TMRGSORT<!dsts, !tmp, !srcs, $exhausted>(dsts, excuted, tmp, srcs)",
    },
}
# The library takes the key and the counter as arrays.
_RANDOM_HELPER = """\
template <uint16_t Rounds, typename Destination>
static AICORE inline void PTOAS__TRANDOM(
    Destination& dst, uint32_t k0, uint32_t k1,
    uint32_t c0, uint32_t c1, uint32_t c2, uint32_t c3) {
  TRandomKey key = {k0, k1};
  TRandomCounter counter = {c0, c1, c2, c3};
  TRANDOM<Rounds>(dst, key, counter);
}"""


def _two_steps(first: str, second: str, late: str) -> Emit:
    """The library has no one instruction for these. Only the second reads the operand `late`."""

    def emit(w: Writer, op: Op) -> None:
        places = product(w.regions.of(op[late]), w.regions.of(op["dst"]))
        if any(first.overlaps(second) for first, second in places):
            raise op.unsupported(f"with a `dst` that may be in the memory of `{late}` in C++")
        write_call(w, op, first)
        if Pipe.V not in w.arch.in_order_pipes:
            w.line("pipe_barrier(PIPE_V);")
        write_call(w, op, second)

    return emit


def _by_row(form: str) -> Emit:
    def emit(w: Writer, op: Op) -> None:
        src0, src1, dst = (
            Sized(w.declared_type(op[name]), w.allocations.valid_shape(op[name]))
            for name in ("src0", "src1", "dst")
        )
        if fault := library_misreading(src0, src1, dst, w.arch):
            message = f"the C++ library would compute this `{op.name}` wrongly: {fault}"
            raise op.error("valid-shape", message)
        write_call(w, op, form)

    return emit


@contextmanager
def _sized_at_run_time(w: Writer, tile: Value, extents: Sequence[object]) -> Iterator[None]:
    """Within this, a tile is spelled as one at its address whose type has `?` for its extents."""
    own_name, own_type = w[tile], w.type_of(tile)
    type = cpp_type(replace(w.declared_type(tile), valid=(None, None)))
    name = w.temporary("resized", type, f"{type}({listed(extents)})")
    w.line(f"TASSIGN({name}, (uint64_t){w.pointer(tile)});")
    w.bind(tile, name, type)
    yield
    w.bind(tile, own_name, own_type)


def _fill(w: Writer, op: Op) -> None:
    dst = op["dst"]
    with ExitStack() as spelling:
        if fills_without_gaps(w.declared_type(dst), w.arch):
            extents = [f"{w[dst]}.{getter}()" for getter in VALID_GETTERS]
            spelling.enter_context(_sized_at_run_time(w, dst, extents))
        write_call(w, op, "TEXPANDS(dst, scalar)")


def _by_column(form: str) -> Emit:
    """The library asks for the row's extents and ignores them, which a static 0 does not allow."""

    def emit(w: Writer, op: Op) -> None:
        row = op["src1"]
        with ExitStack() as spelling:
            if isinstance(row.type, TileType) and 0 in row.type.valid:
                spelling.enter_context(_sized_at_run_time(w, row, (0, 0)))
            write_call(w, op, form)

    return emit


def _count(w: Writer, op: Op) -> None:
    start, descending = cpp_type(op["s"].type), int(op.attr("descending"))
    if op.routine(w.arch) is PLAIN:
        write_call(w, op, f"TCI<!dst, {start}, {descending}>(dst, s)")
    elif op.scratch(w.arch) is None:
        write_call(w, op, f"TCI<!dst, !tmp, {start}, {descending}>(dst, s, tmp)")
    else:
        _count_in_scratch(w, op, start)


def _count_in_scratch(w: Writer, op: Op, start: str) -> None:
    """This routine leaves its vector mask set, and would descend from `-s`.

    So to descend we count up from `-s`, and negate.
    """
    dst, first, tmp = w[op["dst"]], w[op["s"]], w[op["tmp"]]
    if op.attr("descending"):
        first = f"({start})(0u - (uint32_t){first})"
    types = f"{w.type_of(op['dst'])}, {w.type_of(op['tmp'])}, {start}"
    w.line(f"TCI<{types}, 0>({dst}, {first}, {tmp});")
    w.line("set_mask_norm();")
    w.line("set_vector_mask(-1, -1);")
    if op.attr("descending"):
        w.line("pipe_barrier(PIPE_V);")
        w.line(f"TMULS({dst}, {dst}, -1);")


def _histogram(w: Writer, op: Op) -> None:
    write_call(w, op, f"THISTOGRAM<HistByte::BYTE_{histogram_byte(op)}>(dst, src, idx)")


def _random(w: Writer, op: Op) -> None:
    w.unit.helpers.add(_RANDOM_HELPER)
    words = "key0, key1, counter0, counter1, counter2, counter3"
    write_call(w, op, f"PTOAS__TRANDOM<$rounds>(dst, {words})")


def _quantise_mx(w: Writer, op: Op) -> None:
    if op.has("exp_zz"):
        algorithm = "" if op.has("storeMode") else ", $quantScaleAlg?"
        parameters = f"$quant_type, $storeMode, !dst, !src, !exp, !max, !scaling{algorithm}"
    else:
        format = "Fp8E4M3" if op.attr("quant_type") == "MXFP8" else "Fp4E2M1"
        algorithm = f"pto::MxQuantAlg::{op.attr('quantScaleAlg').title()}Mx{format}"
        axis = op.string("grpAxis").removeprefix("axis")
        parameters = f"{axis}, {algorithm}, $interleave?"
    write_call(w, op, f"TQUANT<{parameters}>(dst, src, &exp, &max, &scaling, &exp_zz)")


EMITTERS: dict[str, Emit] = {
    **calls({**_ELEMENTWISE, **_WITH_SCALAR, **_ALONG_AN_AXIS, **_OTHERS}),
    **{f"pto.{name}": _by_column(form) for name, form in _BY_COLUMN.items()},
    **{f"pto.{name}": _by_row(form) for name, form in _BY_ROW.items()},
    "pto.taddc": _two_steps("TADD(dst, src0, src1)", "TADD(dst, dst, src2)", "src2"),
    "pto.tsubc": _two_steps("TSUB(dst, src0, src1)", "TADD(dst, dst, src2)", "src2"),
    "pto.taddsc": _two_steps("TADDS(dst, src0, scalar)", "TADD(dst, dst, src1)", "src1"),
    "pto.tsubsc": _two_steps("TSUBS(dst, src0, scalar)", "TADD(dst, dst, src1)", "src1"),
    "pto.tinterleave": call("TINTERLEAVE(dst1, dst0, src1, src0)"),
    "pto.tdeinterleave": call("TDEINTERLEAVE(dst1, dst0, src1, src0)"),
    "pto.texpands": _fill,
    "pto.tci": _count,
    "pto.thistogram": _histogram,
    "pto.trandom": _random,
    "pto.tquant.mx": _quantise_mx,
}
