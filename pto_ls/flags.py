"""The flags of ptoas, in all the spellings that LLVM's command line allows."""

from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple, TypedDict, cast

from compiler.targets import ARCH_NAMES, CHIP_NAMES
from compiler.versions import parse_version
from compiler.wording import closest, did_you_mean, one_of


class UsageError(Exception):
    """A wrong command line or configuration, or a file that cannot be read or written."""


CHOICES = {
    "arch": tuple(ARCH_NAMES),
    "level": ("level1", "level2", "level3"),
    "backend": ("emitc", "vpto"),
    "sync": ("manual", "insert", "locks", "barriers"),
}
PTOAS_VERSION: Final = "ptoas-version"  # the name of both the flag and the setting
OP_FUSION: Final = "op-fusion"

_Hyphenated = TypedDict("_Hyphenated", {"ptoas-version": str, "op-fusion": bool}, total=False)


class Settings(_Hyphenated, total=False):
    """What flags, configuration files and the editor ask for, once its values are checked.

    Any other field of `Options` may be here too, under its own name.
    """

    arch: str
    level: str
    backend: str | None
    sync: str
    # Which files are checked, and which findings are shown.
    exclude: Sequence[str]
    select: Sequence[str]
    ignore: Sequence[str]
    # What a compilation prints besides its output.
    print_before: Sequence[str]
    print_after: Sequence[str]
    print_final: bool
    print_seam: bool
    seam_file: str
    generic: bool
    timing: bool
    # What Bisheng is told.
    bisheng_words: Sequence[str]
    llvm_words: Sequence[str]
    vector_scheduling: str
    vector_auto_sync: str
    simt_fastmath: bool
    fix_simt_size: str


def check_version(name: str, value: object) -> None:
    """`name` is how the user spelt the setting."""
    if not isinstance(value, str):  # as a number, 0.60 would be 0.6
        raise UsageError(f'{name} is written in quotes, such as "0.60", not {value!r}')
    try:
        parse_version(value)
    except ValueError as wanted:
        raise UsageError(f"{name} is {wanted}, not `{value}`") from None


class Flag(NamedTuple):
    """A switch sets `setting` to `value`; a flag that `takes` something sets it to that."""

    about: str
    setting: str | None = None
    value: object = True
    takes: str | None = None
    lacking: str | None = None  # what we do instead, if the flag is accepted but not implemented
    default: str = "false"  # the value that asks for nothing


def _tuning(about: str, takes: str | None = None, default: str = "false") -> Flag:
    return Flag(about, takes=takes, lacking="compiling without it", default=default)


def _other_solver(about: str) -> Flag:
    return Flag(about, "sync", "insert", lacking="using --enable-insert-sync instead")


FLAGS = {
    PTOAS_VERSION: Flag("accept only what this release of ptoas does", PTOAS_VERSION, takes="X.Y"),
    "pto-arch": Flag("the chip", "arch", takes="|".join(CHIP_NAMES)),
    "pto-level": Flag(
        "at level3 the source places its tiles", "level", takes="level1|level2|level3"
    ),
    "pto-backend": Flag("C++ or VPTO", "backend", takes="emitc|vpto"),
    "enable-insert-sync": Flag("insert the flags that order the pipes", "sync", "insert"),
    "enable-inject-barrier-all-sync": Flag(
        "order the pipes with full barriers", "sync", "barriers"
    ),
    "disable-infer-layout": Flag("do not infer the layout of views", "infer_layout", False),
    "enable-op-fusion": Flag("in VPTO, let vector ops share loops and registers", OP_FUSION),
    "enable-vpto-soft-postupdate": Flag("use post-update addressing", "soft_post_update"),
    "enable-vecscope-mem-bar": Flag(
        "order the UB accesses of a vector scope that may meet", "memory_barriers"
    ),
    "enable-vecscope-mem-bar-all": Flag("order all UB accesses of a vector scope", "fence_all"),
    "cann-output-version": Flag("the CANN release to write for", "cann_version", takes="VERSION"),
    "emit-pto-ir": Flag("write the IR after the shared passes", "output", "pto-ir"),
    "emit-vpto": Flag("write VPTO", "output", "vpto"),
    "emit-vpto-llvm-ir": Flag("write LLVM 19 IR", "output", "llvm"),
    "emit-vpto-device-object": Flag("write an object for the device", "output", "object"),
    "mlir-print-ir-before": Flag(
        "dump the IR before these passes", "print_before", takes="PASS,..."
    ),
    "mlir-print-ir-after": Flag("dump the IR after these passes", "print_after", takes="PASS,..."),
    "mlir-print-ir-before-all": Flag("dump the IR before each pass", "print_before", "*"),
    "mlir-print-ir-after-all": Flag("dump the IR after each pass", "print_after", "*"),
    "mlir-print-op-generic": Flag("print ops in generic form", "generic"),
    "keep-value-names": Flag("also in `--emit-vpto` and `opt`, which number them", "keep_names"),
    "mlir-timing": Flag("report the time that each pass takes", "timing"),
    "vpto-print-ir": Flag("dump the final VPTO", "print_final"),
    "dump-vpto-ir": Flag("dump the final VPTO", "print_final"),
    "pto-print-seam-ir": Flag("dump the IR after the shared passes", "print_seam"),
    "pto-seam-ir-file": Flag("save the IR after the shared passes", "seam_file", takes="PATH"),
    "enable-plan-memory": Flag("no effect: tiles are placed below level3", default="true"),
    "vmi-fastmath": Flag("no effect: conversions always keep their NaNs", default="true"),
    "enable-tile-op-expand": Flag("no effect, as in ptoas"),
    "mlir-disable-threading": Flag("no effect: one file is compiled on one thread"),
    "mlir-print-ir-module-scope": Flag("no effect: dumps always show the module"),
    "enable-graph-sync-solver": _other_solver("another way to insert flags"),
    "enable-bufid_sync": Flag(
        "order the pipes with buffer ids, where the chip has them", "sync", "locks"
    ),
    "enable-unified-sync": _other_solver("a third way to insert flags"),
    "enable-unified-sync-debug": _tuning("trace that solver"),
    **dict.fromkeys(
        [
            "check-sync-self-coverage",
            "check-sync-ids",
            "check-sync-interference",
            "check-addr-reuse-war",
        ],
        Flag("test the inserted flags", lacking="the checks of --check run instead"),
    ),
    **dict.fromkeys(
        ["check-sync-coverage", "check-sync-count-floor"],
        _tuning("compare the inserted flags with a profile", "PATH"),
    ),
    **dict.fromkeys(
        ["dump-sync-extract", "dump-sync-coverage", "dump-sync-counts"],
        _tuning("describe the inserted flags"),
    ),
    "enable-bufid-sync-debug": _tuning("trace the buffer locks"),
    "graph-sync-solver-event-id-max": _tuning("limit that solver's event ids", "N", "8"),
    "plan-memory-impl": _tuning("another memory planner", "legacy|modern", "legacy"),
    "plan-memory-order-by-size": _tuning("place large tiles first"),
    "enable-unroll-after-loop-fusion": _tuning("unroll fused loops"),
    "enable-vfsim-costmodel-optimization": _tuning("fuse by a cost model"),
    "dump-vfsim-unroll-test": _tuning("trace that cost model"),
    "enable-shape-inference": _tuning("infer shapes for fusion"),
    "enable-vexpdif-fusion": _tuning("fuse vsub and vexp"),
    "vpto-scheduler": _tuning("reorder VPTO instructions", "off|analyze|on", "off"),
    "vpto-scheduler-trace": _tuning("trace that scheduler"),
    "vpto-scheduler-remat": _tuning("let that scheduler compute values again"),
    "vpto-bridge-policy": _tuning("choose the ops that call the C++ library", "PATH"),
    "vpto-print-dtdata": _tuning("choose how data is printed", "implicit|explicit", "implicit"),
    "vmi-layout-max-frontier-entries": _tuning("limit the search for layouts", "N", "288"),
    "vmi-layout-max-transitions": _tuning("limit the search for layouts", "N", "16384"),
    "vpto-lowering-strategy": _tuning(
        "choose loop forms", "post-update|no-post-update", "post-update"
    ),
    "vpto-fix-vfsimt-size": Flag(
        "`off` accepts SIMT code as Bisheng writes it", "fix_simt_size", takes="auto|off|verify"
    ),
    "enable-bisheng-vec-misched": Flag(
        "let Bisheng reorder vector code", "vector_scheduling", "on"
    ),
    "bisheng-vec-misched": Flag(
        "the same; `auto` is off", "vector_scheduling", takes="auto|on|off"
    ),
    **dict.fromkeys(
        ["bisheng-arg", "Xbisheng"], Flag("pass a word to Bisheng", "bisheng_words", takes="WORD")
    ),
    "mllvm": Flag("pass a word to Bisheng's LLVM", "llvm_words", takes="WORD"),
    "bisheng-vf-auto-sync": Flag(
        "let Bisheng order vector code", "vector_auto_sync", takes="off|fused|global"
    ),
    "simt-fastmath": Flag("let Bisheng contract floats in SIMT code", "simt_fastmath"),
    "vmi-prefer-lane-stride-narrowing": _tuning("choose layouts for narrowing", default="true"),
    "vpto-disable-align-chain-verification": _tuning("let any use of `!pto.align` pass"),
    "pto-insert-sync-debug": _tuning("trace the insertion of flags", "N", "0"),
    "emit-addptr-trace": _tuning("comment pointer arithmetic in the C++"),
    "mlir-print-debuginfo": _tuning("print locations"),
    "mlir-print-ir-after-change": _tuning("dump only what changed"),
    "mlir-print-ir-after-failure": _tuning("dump only what failed"),
    "mlir-print-ir-tree-dir": _tuning("dump into files", "PATH"),
    "mlir-pass-statistics": _tuning("count what passes do"),
    "mlir-pass-statistics-display": _tuning("arrange those counts", "list|pipeline"),
    "mlir-pass-pipeline-crash-reproducer": _tuning("save the IR at a crash", "PATH"),
    "mlir-pass-pipeline-local-reproducer": _tuning("narrow that down"),
}
_BOOLEANS = {"true": "true", "1": "true", "false": "false", "0": "false"}
_WHEN_OFF = {"sync": "manual", "memory_barriers": False, OP_FUSION: False}
# The settings that add up, each with what divides a value. No word holds a NUL.
_LISTS = {"print_before": ",", "print_after": ",", "bisheng_words": "\0", "llvm_words": "\0"}


class ParsedFlags(NamedTuple):
    settings: Settings
    notes: list[str]  # one for each flag that is not implemented
    rest: list[str]  # the words that are no flags of ptoas


def parse_flags(words: Sequence[str]) -> ParsedFlags:
    settings: dict[str, object] = {}
    parsed = ParsedFlags(cast(Settings, settings), [], [])
    setters: dict[str, str] = {}
    left, is_planned = iter(words), True
    for word in left:
        name, equals, value = word.lstrip("-").partition("=")
        if word == "--":
            parsed.rest.extend([word, *left])
        elif not word.startswith("-") or name not in FLAGS:
            parsed.rest.append(word)
        else:
            flag = FLAGS[name]
            value = _value(name, value if equals else None, left)
            if flag.lacking and value != flag.default:
                parsed.notes.append(f"--{name} is not implemented; {flag.lacking}")
            if flag.setting and (flag.takes or value == "true"):
                earlier = setters.setdefault(flag.setting, name)
                if earlier != name and flag.setting in ("sync", "output"):
                    raise UsageError(f"--{earlier} and --{name} exclude each other")
                _set(settings, flag.setting, value if flag.takes else flag.value)
            elif flag.setting in _WHEN_OFF:
                settings.setdefault(flag.setting, _WHEN_OFF[flag.setting])
            if name == "enable-plan-memory":
                is_planned = value == "true"
    if not is_planned and parsed.settings.get("level") != "level3":
        raise UsageError(
            "with --enable-plan-memory=false nothing places the tiles; add --pto-level=level3"
        )
    return parsed


def _value(name: str, attached: str | None, following: Iterator[str]) -> str:
    flag = FLAGS[name]
    if not flag.takes:
        if attached and attached.lower() not in _BOOLEANS:
            raise UsageError(f"--{name} is true or false, not `{attached}`")
        return _BOOLEANS[(attached or "true").lower()]
    value = next(following, None) if attached is None else attached
    if value is None:
        raise UsageError(f"--{name} needs a value: {flag.takes}")
    if name == PTOAS_VERSION:
        check_version(f"--{name}", value)
    elif "|" in flag.takes:
        choices = CHOICES.get(flag.setting or "") or flag.takes.split("|")
        if (value := value.lower()) not in choices:
            raise UsageError(f"--{name} is {one_of(flag.takes.split('|'))}, not `{value}`")
    return value


def _set(settings: dict[str, object], setting: str, value: object) -> None:
    if setting in _LISTS:
        earlier = cast(Sequence[str], settings.get(setting, ()))
        value = (*earlier, *str(value).split(_LISTS[setting]))
    settings[setting] = value


def unknown_flag(word: str, others: Sequence[str] = ()) -> UsageError:
    guess = closest(word.lstrip("-").partition("=")[0], [*FLAGS, *others])
    return UsageError(f"unknown option `{word}`{did_you_mean(guess and f'--{guess}')}")


def flags_help() -> str:
    rows = (
        (f"--{name}{f'={flag.takes}' if flag.takes else ''}", flag.about)
        for name, flag in FLAGS.items()
        if flag.setting and not flag.lacking
    )
    listed = "\n".join(f"  {spelling:38}{about}" for spelling, about in rows)
    return f"flags of ptoas (its tuning flags are accepted too):\n{listed}"
