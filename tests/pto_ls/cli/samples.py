import json
from pathlib import Path

from tests.support import kernel

BROKEN = kernel("pto.barier <PIPE_ALL>")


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


def reported(done):
    return [(found["path"], found["code"]) for found in json.loads(done.out)]
