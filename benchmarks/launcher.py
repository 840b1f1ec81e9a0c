"""The `ptoas` launcher as a build calls it: one process for each kernel."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

_AS_PYPTO = ("--enable-insert-sync", "--pto-level=level3")


def measure(folder: Path) -> Iterator[tuple[str, str, str]]:
    kernels = sorted(folder.glob("corpus/samples/Qwen3Decode*/kernels/*.pto"))
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"PTO_LS_CACHE": f"{scratch}/cache"}

        def seconds(*command: object, resident: str = "1") -> float:
            began = time.perf_counter()
            variables = environment | {"PTO_LS_RESIDENT": resident}
            subprocess.run([*map(str, command)], env=variables, check=True, capture_output=True)
            return time.perf_counter() - began

        seconds("pto-ls", "shim", scratch)
        try:
            for what, resident, target in [
                ("cold", "0", 300),
                ("resident", "1", 110),
                ("resident, unchanged", "1", 50),
            ]:
                median = statistics.median(
                    seconds(
                        f"{scratch}/ptoas",
                        each,
                        *_AS_PYPTO,
                        "-o",
                        f"{scratch}/k",
                        resident=resident,
                    )
                    for each in kernels
                )
                name = f"the launcher, median of {len(kernels)} model kernels: {what}"
                yield name, f"{median * 1000:.0f} ms", f"{target} ms"
        finally:
            seconds("pto-ls", "shim", "--stop")
