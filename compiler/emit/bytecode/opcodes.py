"""The ops that have a short record in PTO-BC v0. Stored files depend on every entry."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

GENERIC = 0xFFFF  # the record that spells out its op's name and all its counts

# Opcodes count up from each key. An entry is `name/OPERANDS>RESULTS` and an `@` for each region;
# `*` is a count that the record holds. Entries joined by `|` are variants, chosen by a byte.
_TABLE = {
    (0x0000, "pto"): """
        get_block_idx/0>1 get_block_num/0>1 get_subblock_idx/0>1 get_subblock_num/0>1
        make_tensor_view/1>1 partition_view/1>1 section.cube/0@|section.vector/0@
    """,
    (0x1000, "pto"): """
        addptr/2>1 alloc_tile/0>1 barrier/0 mgather/3 mscatter/3 record_event/0 tabs/2 tadd/3
        taddc/4 tadds/3 taddsc/4 tand/3 tands/3 tci/2 tcmp/3 tcmps/3 tcolexpand/2 tcolexpandadd/3
        tcolexpanddiv/3 tcolexpandexpdif/3 tcolexpandmax/3 tcolexpandmin/3 tcolexpandmul/3
        tcolexpandsub/3 tcolmax/2 tcolmin/2 tcolprod/2 tcolsum/3 tcvt/2 tdiv/3 tdivs/3 texp/2
        texpands/2 textract/4 textract/5 tfillpad/2 tfillpad/2 tfillpad/2 tfmod/3 tfmods/3 tgather/*
        tgatherb/3 tgemv/3|tgemv.acc/4|tgemv.bias/4|tgemv.mx/5|tgemv.mx.acc/6|tgemv.mx.bias/6
        tgetval/2>1 timg2col/2 tinsert/4 tinsert/5 tload/2 tlog/2 tlrelu/3
        tmatmul/3|tmatmul.acc/4|tmatmul.bias/4 tmatmul.mx/5|tmatmul.mx.acc/6|tmatmul.mx.bias/6
        tmax/3 tmaxs/3 tmin/3 tmins/3 tmov/2 tmov/3 tmrgsort/* tmul/3 tmuls/3 tneg/2 tnot/2 tor/3
        tors/3 tpartadd/3 tpartmax/3 tpartmin/3 tpartmul/3 tprefetch/2 tprelu/4 tquant/* trecip/2
        trelu/2 trem/4 trems/4 treshape/1>1 trowexpand/2 trowexpandadd/3 trowexpandexpdif/*
        trowexpandmax/* trowexpandmin/* trowmax/3 trowmin/3 trowsum/3 trsqrt/* tscatter/3 tsel/5
        tsels/5 tset_img2col_padding/1 tset_img2col_rpt/1 tsetfmatrix/1 tsethf32mode/2
        tsettf32mode/2 tsetval/3 tshl/3 tshls/3 tshr/3 tshrs/3 tsort32/* tsqrt/2 tstore/* tstore/3
        tsub/3 tsubc/4 tsubs/3 tsubsc/4 trowexpandsub/* ttrans/3 ttri/2 txor/4 txors/4 wait_event/0
        tprint/1 subview/*>1 trowexpanddiv/* trowexpandmul/* tdequant/4 taxpy/3 thistogram/3
        tget_scale_addr/2 trowargmax/3 trowargmin/3 tcolargmax/3 tcolargmin/3 tsync/*
        reserve_buffer/0>1 import_reserved_buffer/0>1 aic_initialize_pipe/* aiv_initialize_pipe/*
        tpush_to_aiv/1 tpush_to_aic/1 tpop_from_aic/*>1 tpop_from_aiv/*>1 tfree_from_aic/0
        tfree_from_aiv/0 set_validshape/3 tconcat/3 trowprod/3 initialize_l2g2l_pipe/*>1
        initialize_l2l_pipe/*>1 tpush/2 declare_tile/0>1 tpop/2 tfree/1 comm.tput/* comm.tget/*
        comm.tnotify/* comm.twait/* comm.ttest/*>1 comm.tbroadcast/* comm.tgather/* comm.tscatter/*
        comm.treduce/* tpartargmax/6 tpartargmin/6 tscatter/2 fusion_region/0>*@ yield/*
    """,
    (0x2000, "arith"): """
        addi/2>1 ceildivsi/2>1 cmpi/2>1 constant/0>1 index_cast/1>1 minui/2>1 muli/2>1 select/3>1
        subi/2>1
    """,
    (0x4000, "scf"): "for/3@ if/1@@ yield/*",
    (0x6000, "func"): "func/0 return/* call/*>*",
}
_ENTRY = re.compile(r"([\w.]+)/(\d|\*)(?:>(\d|\*))?(@*)")


class Immediate(Enum):
    """What a record holds in front of its operands."""

    PREDICATE = auto()  # a byte
    EVENT = auto()  # a byte for each of `EVENT_ATTRIBUTES`
    CONSTANT = auto()  # an index into the constants
    LISTS = auto()  # a zero, and the lengths of two lists of further operands
    PRESENCE = auto()  # a byte with a bit for each of `PRESENCE_BITS`: one further operand each


EVENT_ATTRIBUTES = {
    "src_op": "pto.sync_op_type",
    "dst_op": "pto.sync_op_type",
    "event_id": "pto.event",
}
PRESENCE_BITS = ("valid_row", "valid_col", "addr")
_IMMEDIATES = {
    "arith.cmpi": Immediate.PREDICATE,
    "arith.constant": Immediate.CONSTANT,
    "pto.alloc_tile": Immediate.PRESENCE,
    "pto.make_tensor_view": Immediate.LISTS,
    "pto.partition_view": Immediate.LISTS,
    "pto.record_event": Immediate.EVENT,
    "pto.wait_event": Immediate.EVENT,
}
# These records are older than their ops' optional operands. They have an order of their own, and
# leave out `operandSegmentSizes`.
_ROLES = {
    0x1021: "src index_row index_col dst",
    0x1022: "src fp index_row index_col dst",
    0x102D: "src index_row index_col dst",
    0x102E: "src fp index_row index_col dst",
    0x1038: "src dst",
    0x1039: "src fp dst",
    0x1056: "src indexes dst",
    0x1065: "src dst pre_quant_scalar",
    0x1066: "src fp dst",
}


class Record(NamedTuple):
    name: str
    opcode: int
    variant: int | None
    operands: int | None  # None if the record holds the count
    results: int | None
    regions: int
    immediate: Immediate | None
    roles: list[str]  # the names of its operands, if they are not stored in declared order


def _records() -> Iterator[Record]:
    for (first, dialect), entries in _TABLE.items():
        for opcode, entry in enumerate(entries.split(), first):
            for variant, (mnemonic, operands, results, regions) in enumerate(_ENTRY.findall(entry)):
                name = f"{dialect}.{mnemonic}"
                yield Record(
                    name,
                    opcode,
                    variant=variant if "|" in entry else None,
                    operands=None if operands == "*" else int(operands),
                    results=None if results == "*" else int(results or 0),
                    regions=len(regions),
                    immediate=_IMMEDIATES.get(name),
                    roles=_ROLES.get(opcode, "").split(),
                )


BY_OPCODE: dict[int, list[Record]] = {}  # by variant
BY_NAME: dict[str, list[Record]] = {}
for _record in _records():
    BY_OPCODE.setdefault(_record.opcode, []).append(_record)
    BY_NAME.setdefault(_record.name, []).append(_record)
