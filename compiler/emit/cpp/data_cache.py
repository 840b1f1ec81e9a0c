"""Scalar stores to global memory wait in the data cache, until the code that made them ends."""

from compiler.analysis.cores import section_around
from compiler.chip import Space
from compiler.dialect.ir import Op
from compiler.dialect.types import space_of

INVALIDATE_ALL = "dcci((__gm__ void*)0, cache_line_t::ENTIRE_DATA_CACHE);"
FLUSH = ("pipe_barrier(PIPE_ALL);", INVALIDATE_ALL, "dsb((mem_dsb_t)0);")


def scopes_to_flush(function: Op) -> set[Op]:
    """The sections, and the function itself, that directly hold such a store."""
    return {
        section_around(store) or function
        for store in function.nested()
        if store.is_scalar_access
        and not store.results
        and space_of(store["ptr"].type) in (Space.GM, Space.ZERO, None)
    }
