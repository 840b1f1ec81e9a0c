import json
import subprocess
import sys
from pathlib import Path

from tests.support import example, kernel

BROKEN = kernel("pto.barier <PIPE_ALL>")
FIXABLE = example("mistakes/widening")
UNTIDY = kernel("").replace("  return", "return")
PTO_LS = [sys.executable, "-m", "pto_ls"]


ONLY_A5 = (
    kernel(
        "pto.tabs ins(%t : T) outs(%t : T)\npto.tadd ins(%b, %b : B, B) outs(%b : B)",
        "%t: T, %b: B",
    )
    .replace(": T", ": !pto.tile_buf<vec, 8x8xf32>")
    .replace(" B", " !pto.tile_buf<vec, 8x16xbf16>")
)


def save(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def in_process_of_its_own(*words, **arguments):
    """For what needs real streams, limits or signals. The `pto_ls` fixture gives it a folder."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.run([*PTO_LS, *words], **streams | arguments, check=False)


def reported(done):
    return [(found["path"], found["code"]) for found in json.loads(done.out)]
