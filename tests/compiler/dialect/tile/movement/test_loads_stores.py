"""Loads and stores."""

from tests.compiler.dialect.tile.examples import Example, accepts, refuses

LOAD = Example("tload ins(%src : *) outs(%dst : *)", src="gm 16x32xf32", dst="vec 16x32xf32")
PREFETCH = LOAD.but(statement="tprefetch ins(%src : *) outs(%dst : *)")
STORE = Example("tstore ins(%src : *) outs(%dst : *)", src="vec 16x32xf32", dst="gm 32x16xf32")
DRAIN = STORE.but(src="acc 16x32xf32 NZ fractal=1024", dst="gm 16x32xbf16")
SCALED = DRAIN.but(statement="tstore ins(%src : *, %q : *) outs(%dst : *)", q="i64")
FP = DRAIN.but(statement="tstore ins(%src : * fp %fp : *) outs(%dst : *)", fp="scaling 1x32xui64")
FP8 = LOAD.but(src="gm 16x32xf8E5M2", dst="vec 16x32xf8E5M2")

ACCEPTED = [
    LOAD,
    LOAD.but(arch="a3", dst="mat 16x32xi32 NZ"),
    LOAD.but(
        statement=f"{LOAD.statement} pad_mode = <PadValue> pad_value = %v : * "
        "init_out_buffer = true",
        v="f32",
    ),
    FP8,
    PREFETCH,
    STORE,
    STORE.but(src="vec 16x32xf32 valid=?x8"),
    DRAIN.but(attrs="reluPreMode = #pto<relu_pre_mode normal_relu>"),
    SCALED,
    FP.but(dst="gm 8x8xi8"),
]
REFUSED = [
    (LOAD.but(src="gm 0x32xf32"), "view-shape"),
    (LOAD.but(src="gm 16x32xf16"), "element-type"),
    (LOAD.but(dst="vec 16x32xf32 ZN"), "tile-layout"),
    (LOAD.but(arch="a3", dst="acc 16x32xf32"), "memory-space"),
    (LOAD.but(src="gm 16x32xi64", dst="vec 16x32xi64 pad=2"), "padded with max"),
    (FP8.but(arch="a3"), "element-type"),
    (PREFETCH.but(dst="acc 16x32xf32"), "memory-space"),
    (STORE.but(src="vec 16x32xf32 valid=16x8"), "has 512 elements, but the valid part"),
    (STORE.but(src="mat 16x32xf32"), "memory-space"),
    (STORE.but(attrs="reluPreMode = #pto<relu_pre_mode normal_relu>"), "only to a tile in acc"),
    (DRAIN.but(dst="gm 16x32xi8"), "element-type"),
    (DRAIN.but(arch="a3", src="acc 16x4096xf32 NZ", dst="gm ?x?xf32"), "at most 4095"),
    (SCALED.but(arch="a3"), "with src of f32, `pto.tstore` takes (s/u)i8"),
    (FP.but(fp="vec 1x32xui64"), "memory-space"),
    (FP.but(attrs="stPhase = #pto<st_phase final>"), "attribute-value"),
]


test_accepted_and_reads_back = accepts(ACCEPTED)
test_refused = refuses(REFUSED)
