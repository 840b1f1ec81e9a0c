"""What the debugging flags print to standard error while passes run."""

import sys
import time
from collections import Counter

from compiler.dialect.ir import Op
from compiler.frontend.document import PROGRAM_DIVIDER
from compiler.pipeline.manager import SEAM, Compilation, Observer
from compiler.syntax.printer import print_op
from pto_ls import files
from pto_ls.flags import Settings


class Dumps(Observer):
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.seconds: Counter[str] = Counter()
        self.last: Op | None = None
        self._started = 0.0
        self._seams: list[str] = []  # one for each program

    def before(self, name: str, module: Op, compilation: Compilation) -> None:
        self._dump("Before", name, module)
        self._started = time.perf_counter()

    def after(self, name: str, module: Op, compilation: Compilation) -> None:
        self.seconds.update({name: time.perf_counter() - self._started})
        self.last = module
        self._dump("After", name, module)

    def reached(self, stage: str, module: Op, compilation: Compilation) -> None:
        if stage == SEAM and self.settings.get("print_seam"):
            sys.stderr.write(self._text(module))
        if stage == SEAM and self.settings.get("seam_file"):
            self._seams.append(self._text(module))

    def finish(self) -> None:
        if self._seams:
            files.write_text(self.settings["seam_file"], PROGRAM_DIVIDER.join(self._seams))
        asked = {*self.settings.get("print_before", ()), *self.settings.get("print_after", ())}
        for name in sorted(asked.difference(self.seconds, ["*"])):
            print(f"pto-ls: note: no pass `{name}` has run", file=sys.stderr)
        if self.last and self.settings.get("print_final"):
            sys.stderr.write(self._text(self.last))
        if self.settings.get("timing"):
            for name, seconds in [*self.seconds.items(), ("total", sum(self.seconds.values()))]:
                print(f"{seconds * 1000:10.1f} ms  {name}", file=sys.stderr)

    def _text(self, module: Op) -> str:
        return print_op(module, generic=self.settings.get("generic", False), named=True)

    def _dump(self, when: str, name: str, module: Op) -> None:
        before, after = self.settings.get("print_before", ()), self.settings.get("print_after", ())
        asked = before if when == "Before" else after
        if name in asked or "*" in asked:
            heading = f"// -----// IR Dump {when} {name} ({name}) //----- //"
            print(heading, self._text(module), sep="\n", file=sys.stderr)
