"""`validate`: whether the compiler keeps a kernel's results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from compiler.dialect.ir import Op
from compiler.pipeline.options import Backend, Level, Options, Sync
from pto_ls.analysis.checks.reading import options_from
from pto_ls.api.calls import Source, checked_settings, parse
from pto_ls.api.findings import Finding, presented, refusing
from pto_ls.api.program import Program

if TYPE_CHECKING:
    from pto_ls.api.arguments import Given


@dataclass(frozen=True)
class Validation:
    """What became of one kernel."""

    kernel: str
    verdict: str  # "same", "different", or "undecided" if no difference could have shown
    message: str
    culprit: str | None  # the first pass that changed the results
    finding: Finding | None  # unless they are the same
    arguments: list[str]  # as `pto-ls run` takes them

    @property
    def same(self) -> bool:
        return self.verdict == "same"


def validate(
    source: Source,
    *arguments: "Given",
    kernel: str | None = None,
    named: "Mapping[str, Given] | None" = None,
    blocks: int | None = None,
    seed: int = 0,
    arch: str | None = None,
    level: Level = "level2",
    backend: Backend | None = None,
    sync: Sync = "manual",
    ptoas_version: str | None = None,
) -> list[Validation]:
    """What `pto-ls compile --validate` finds, for `kernel` or else for each in the file.

    The arguments that are left out are chosen, and no array is changed. A source that the compiler
    refuses raises `CompileError`.
    """
    given = checked_settings(
        source, ptoas_version, arch=arch, level=level, backend=backend, sync=sync
    )
    options = options_from(given)
    program = parse(source, options.arch, ptoas_version=ptoas_version)
    return validate_program(program, options, arguments, named, kernel, blocks, seed)


def validate_program(
    program: Program,
    options: Options,
    given: "Sequence[Given]" = (),
    named: "Mapping[str, Given] | None" = None,
    kernel: str | None = None,
    blocks: int | None = None,
    seed: int = 0,
) -> list[Validation]:
    """`validate`, with any options of the compiler. The list is never empty."""
    from compiler.simulator.comparison.validation import Validator
    from compiler.simulator.comparison.versions import Version
    from compiler.simulator.machine import Settings
    from pto_ls.api.arguments import choose_arguments

    validators: dict[Op, Validator] = {}
    validations = []
    with refusing(program.document):
        # Asking for the only kernel is what explains that there is none.
        for name in [kernel] if kernel or not program.entries else program.entries:
            found = program.kernel(name)
            if found.module not in validators:
                validators[found.module] = Validator(found.part, options)
            arguments = choose_arguments(found, given, named, seed=seed, blocks=blocks)
            verdict, message, culprit, finding = validators[found.module].check(
                Version("the source", found.parts, found.arch),
                arguments.values,
                Settings(arguments.blocks),
            )
            placed = presented(program.document, [finding])[0] if finding else None
            validations.append(
                Validation(str(name), verdict.value, message, culprit, placed, arguments.words)
            )
    return validations
