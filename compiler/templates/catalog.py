"""Which module of `ops` has the templates of which ops, so that only those are imported."""

from functools import cache

MODULES = {
    "transfers": "tload tstore",
    "block_copies": "textract tinsert tmov",
    "vector.elementwise": "tadd tsub tmul tmax tmin tand tor txor tshl tshr tprelu "
    "tadds tsubs tmuls tmaxs tmins tands tors txors tshls tshrs tlrelu "
    "tabs tneg tnot trelu texpands taddc tsubc taddsc tsubsc taxpy",
    "vector.division": "tdiv tdivs trecip tfmod tfmods trem trems",
    "vector.functions": "texp tlog tsqrt trsqrt",
    "vector.broadcasts": " ".join(
        f"t{line}expand{name}"
        for line in ("row", "col")
        for name in ("", "add", "sub", "mul", "div", "max", "min", "expdif")
    ),
    "vector.reductions": " ".join(
        f"t{line}{name}"
        for line in ("row", "col")
        for name in ("sum", "prod", "max", "min", "argmax", "argmin")
    ),
    "vector.conversions": "tcvt tquant tdequant",
    "vector.predicates": "tcmp tcmps tsel tsels",
    "vector.partial": "tpartadd tpartmul tpartmax tpartmin tfillpad",
    "vector.copies": "tmov textract tinsert tconcat tgetval tsetval",
    "vector.gather": "tgather tgatherb tscatter ttrans",
    "vector.generators": "tci ttri trandom",
    "vector.microscaling": "tquant.mx tmov",
    "vector.sorting": "tsort32 tmrgsort thistogram",
    "cube.loads": "tload",
    "cube.extraction": "textract tmov",
    "cube.scales": "tload tmov",
    "cube.fixpipe": "textract tinsert tmov tstore",
    "cube.multiply": "tmatmul tmatmul.acc tmatmul.bias tmatmul.mx tmatmul.mx.acc tmatmul.mx.bias "
    "tgemv tgemv.acc tgemv.bias tgemv.mx tgemv.mx.acc tgemv.mx.bias",
}


@cache
def modules_for(op_name: str) -> tuple[str, ...]:
    short = op_name.removeprefix("pto.")
    return tuple(
        f"{__package__}.ops.{module}" for module, ops in MODULES.items() if short in ops.split()
    )
