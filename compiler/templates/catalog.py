"""Which module holds the templates of which ops, so that only those at hand are imported."""

from functools import cache

MODULES = {
    "transfers": "tload tstore",
    "elementwise": "tadd tsub tmul tmax tmin tand tor txor tshl tshr tprelu "
    "tadds tsubs tmuls tmaxs tmins tands tors txors tshls tshrs tlrelu "
    "tabs tneg tnot trelu texpands",
}


@cache
def modules_for(op_name: str) -> tuple[str, ...]:
    short = op_name.removeprefix("pto.")
    return tuple(
        f"{__package__}.{module}" for module, ops in MODULES.items() if short in ops.split()
    )
