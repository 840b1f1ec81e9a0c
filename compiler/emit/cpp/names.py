"""C++ identifiers for the user's names: valid, unique, and out of reach of macros."""

import re
from collections import Counter
from collections.abc import Container
from functools import lru_cache

_KEYWORDS = frozenset(
    """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires restrict
    return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof union unsigned using virtual void
    volatile wchar_t while xor xor_eq""".split()
)
# What the emitted code itself names, and the lower-case macros of the device compiler and of libc.
_LIBRARY_NAME = re.compile(
    r"""pto | cce | std | half | trap | dcci | dsb | pipe_barrier | (set|wait)_flag | (get|rls)_buf
    | get_(block_idx|block_num|subblockid|subblockdim) | set_(ffts_base_addr|mask_norm|vector_mask)
    | [gs]et_ctrl | sbitset[01] | get_l2_cache_offset | ConvTile | DEBUG_CHECK
    | getFFTSMsg | PTOAS__TRANDOM | __\w+__ | __builtin_\w+ | _Pragma
    | (u?int\d+|b?float\d\w*|hifloat8|event|cache_line|mem_dsb)_t
    | AICORE | Tile | GlobalTensor | TPipe | PIPE_[A-Z0-9]+ | EVENT_ID\d | NULL | EOF
    | block_(idx|num) | errno | std(in|out|err) | linux | unix | math_errhandling | sched_priority
    | sa_(handler|sigaction) | st_[acm]time | sigev_\w+
    | si_(addr\w*|arch|band|call_addr|fd|int|lower|overrun|[pu]id|pkey|ptr|status|[su]time|syscall
         |timerid|upper|value)""",
    re.VERBOSE,
)
# Every other macro and library name starts with a capital or an underscore.
_ORDINARY = re.compile(r"[a-z]\w*|[A-HJ-Z]")
_FOREIGN_CHARACTER = re.compile(r"\W", re.ASCII)


def _is_taken(name: str) -> bool:
    return name in _KEYWORDS or _LIBRARY_NAME.fullmatch(name) is not None


@lru_cache(maxsize=1 << 12)
def _stem_of(hint: str) -> str:
    stem = _FOREIGN_CHARACTER.sub("_", hint)
    return stem if _ORDINARY.fullmatch(stem) and not _is_taken(stem) else f"v_{stem.lstrip('_')}"


def can_name_function(name: str) -> bool:
    """Whether a symbol can keep its name, by which other files link to it."""
    return name.isascii() and name.isidentifier() and not _is_taken(name)


class Names:
    """Gives out identifiers, each only once."""

    def __init__(self, outer: Container[str] = ()) -> None:
        self._outer = outer  # names that must not be hidden
        self._given: set[str] = set()
        self._repeats: Counter[str] = Counter()

    def fresh(self, hint: str | None) -> str:
        stem = _stem_of(hint or "v")
        name, separator = stem, "_" if hint else ""
        while name in self._given or name in self._outer:
            self._repeats[stem] += 1
            name = f"{stem}{separator}{self._repeats[stem]}"
        self._given.add(name)
        return name
