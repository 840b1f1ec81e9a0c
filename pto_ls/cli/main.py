"""The console script."""

import json
import sys
from pathlib import Path

from compiler.diagnostics import errors
from compiler.frontend.document import Document
from compiler.pipeline.driver import compile_program
from compiler.pipeline.manager import Observer
from compiler.pipeline.options import Options
from compiler.syntax.printer import print_op
from pto_ls.analysis.checking import check
from pto_ls.analysis.lines import Lines

_SWITCHES = {
    "enable-insert-sync": {"sync": "insert"},
    "enable-inject-barrier-all-sync": {"sync": "barriers"},
    "emit-pto-ir": {"output": "pto-ir"},
    "emit-vpto": {"output": "vpto"},
    "emit-vpto-llvm-ir": {"output": "llvm"},
    "enable-vpto-soft-postupdate": {"soft_post_update": True},
    "disable-infer-layout": {"infer_layout": False},
}
_VALUED = {
    "pto-arch": "arch",
    "pto-level": "level",
    "pto-backend": "backend",
    "cann-output-version": "cann_version",
}


def main() -> int:
    from compiler.pipeline.manager import pass_modules

    verb, *words = sys.argv[1:]
    flags = [w.lstrip("-").partition("=")[::2] for w in words if w[0] == "-"]
    given = dict(flags)
    chosen = {_VALUED[k]: v for k, v in flags if k in _VALUED}
    for name in given:
        chosen |= _SWITCHES.get(name, {})
    options = Options(**chosen)
    path = next(w for w in words if w[0] != "-")
    document = Document(Path(path).read_text(), options.chip)
    lines = Lines(document.text)

    class Dump(Observer):
        def after(self, name, module, compilation):
            if given.get("mlir-print-ir-after") == name or "mlir-print-ir-after-all" in given:
                print(
                    f"// -----// IR Dump After {name} //----- //\n{print_op(module)}",
                    file=sys.stderr,
                )

    def opt(module, compilation):
        compilation.run([name for name, _ in flags if name in pass_modules()], module)
        return print_op(module, generic="mlir-print-op-generic" in given)

    found = check(
        document, options, given.get("stage", "pipeline") if verb == "--check" else "verify"
    )
    if verb != "--check" and not errors(found):
        for program in document.programs:
            text, more = compile_program(
                program, options, [Dump()], **({"work": opt} if verb == "opt" else {})
            )
            found = [*found, *more]
            sys.stdout.write(text or "")
    rows = []
    for d in found:
        (line, column), (end_line, end_column) = map(lines.position, d.span)
        rows.append(
            dict(
                path=path,
                line=line + 1,
                column=column + 1,
                end_line=end_line + 1,
                end_column=end_column + 1,
                severity=d.severity,
                code=d.code,
                message=d.message,
            )
        )
    if given.get("format") == "json":
        print(json.dumps(rows))
    else:
        for row in rows:
            print(
                "{path}:{line}:{column}: {severity}: {message} [{code}]".format(**row),
                file=sys.stderr,
            )
    return int(bool(errors(found)))
