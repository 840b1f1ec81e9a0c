"""Matrix products."""

from tests.compiler.dialect.tile.examples import Example, accepts, refuses


def acc(shape: str) -> str:
    return f"acc {shape} NZ fractal=1024"


def product(name: str, inputs: str) -> str:
    return f"{name} ins(%{inputs.replace(' ', ', %')} : *) outs(%dst : *)"


MATMUL = Example(
    product("tmatmul", "a b"),
    a="left 16x64xf16 NZ",
    b="right 64x32xf16 ZN",
    dst=acc("16x32xf32"),
    bias="bias 1x32xf32",
    c=acc("16x32xf32"),
)
ACCUMULATE = MATMUL.but(statement=product("tmatmul.acc", "c a b"))
BIASED = MATMUL.but(statement=product("tmatmul.bias", "a b bias"))
FP8 = MATMUL.but(a="left 16x64xf8E5M2 NZ", b="right 64x32xf8E4M3FN ZN")
GEMV = MATMUL.but(
    statement=product("tgemv", "a b"), a="left 1x64xf16 NZ", dst=acc("16x32xf32 valid=1x32")
)
MX = FP8.but(
    statement=product("tmatmul.mx", "a sa b sb"),
    sa="scaling 16x2x!pto.f8E8M0 ZZ fractal=32",
    sb="scaling 2x32x!pto.f8E8M0 NN fractal=32",
)
MX_GEMV = MX.but(
    statement=product("tgemv.mx.bias", "a sa b sb bias"),
    a="left 1x64xf8E5M2 NZ",
    sa="scaling 1x2x!pto.f8E8M0 ZZ fractal=32",
    dst=acc("16x32xf32 valid=1x32"),
)

ACCEPTED = [
    MATMUL.but(attrs="accPhase = #pto<acc_phase final>"),
    MATMUL.but(arch="a3", a="left 16x64xf16 valid=?x? ZZ"),
    ACCUMULATE,
    BIASED,
    FP8,
    GEMV,
    MX,
    MX.but(statement=product("tmatmul.mx.acc", "c a sa b sb")),
    MX_GEMV,
    MX.but(statement=product("tget_scale_addr", "b"), dst=MX.operands["sb"]),
]
REFUSED = [
    (MATMUL.but(a="mat 16x64xf16 NZ"), "memory-space"),
    (MATMUL.but(b="right 64x32xf16 valid=48x32 ZN"), "has K = 48, but lhs `%a` has K = 64"),
    (MATMUL.but(b="right 64x32xf16 ZZ"), "tile-layout"),
    (MATMUL.but(b="right 64x32xbf16 ZN"), "with lhs of f16, `pto.tmatmul` takes f16"),
    (MATMUL.but(a="left 16x4096xf16 NZ", b="right 4096x32xf16 ZN"), "at most 4095"),
    (FP8.but(arch="a3"), "element-type"),
    (ACCUMULATE.but(c="vec 16x32xf32"), "memory-space"),
    (BIASED.but(bias="bias 1x32xf16"), "element-type"),
    (BIASED.but(bias="bias 2x32xf32"), "tile-shape"),
    (GEMV.but(a="left 16x64xf16 NZ"), "lhs `%a` has 16 valid rows, but `pto.tgemv` needs 1"),
    (MX.but(arch="a3"), "wrong-arch"),
    (MX.but(sa="scaling 16x4x!pto.f8E8M0 ZZ fractal=32"), "needs 2 (ceil(a.v_col / 32))"),
    (MX.but(sb="scaling 2x32x!pto.f8E8M0 ZZ fractal=32"), "tile-layout"),
    (MX_GEMV.but(bias="bias 1x16xf32"), "tile-shape"),
    (MX.but(statement=product("tget_scale_addr", "a"), dst=MX.operands["sb"]), "tile-shape"),
]


test_accepted_and_reads_back = accepts(ACCEPTED)
test_refused = refuses(REFUSED)
