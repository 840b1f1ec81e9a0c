"""`pto-ls shim DIR`: a `ptoas` for build systems that call it by that name, such as PyPTO."""

import os
import shlex
import sys
from argparse import ArgumentParser
from pathlib import Path

import pto_ls
from compiler.versions import NEWEST
from pto_ls import files
from pto_ls.flags import PTOAS_VERSION, UsageError, check_version

_MARK = "# Written by `pto-ls shim`."
# Finds this very pto-ls, however it was installed. `-P` keeps the working folder off the path.
_START = (
    "import sys; sys.path.append(sys.argv.pop(1)); "
    "from pto_ls.cli.main import main; sys.exit(main())"
)


def main(words: list[str]) -> int:
    parser = ArgumentParser("pto-ls shim", description="Write a `ptoas` launcher into a folder.")
    parser.add_argument("folder", type=Path, help="what PTOAS_ROOT will name")
    parser.add_argument(
        f"--{PTOAS_VERSION}",
        metavar="X.Y",
        help=f"the release that it says it is, and whose rules it has; without this it says "
        f"{NEWEST}, and accepts what any release does",
    )
    own = parser.parse_args(words)
    folder: Path = own.folder
    launcher = folder / "ptoas"
    command = [sys.executable, "-P", "-c", _START, str(Path(pto_ls.__path__[0]).parent), "compile"]
    if own.ptoas_version is not None:
        check_version(f"--{PTOAS_VERSION}", own.ptoas_version)
        command.append(f"--{PTOAS_VERSION}={own.ptoas_version}")
    try:
        if launcher.exists() and _MARK.encode() not in files.read_bytes(str(launcher))[:100]:
            raise UsageError(f"{launcher} exists and is not ours; choose another folder")
        folder.mkdir(parents=True, exist_ok=True)
        files.write_text(str(launcher), f'#!/bin/sh\n{_MARK}\nexec {shlex.join(command)} "$@"\n')
        if not os.access(launcher, os.X_OK):
            launcher.chmod(0o755)
    except OSError as error:
        raise UsageError(f"cannot write {launcher}: {error.strerror}") from None
    advice = f"export PTOAS_ROOT={shlex.quote(str(folder.resolve()))}"
    # The advice is for a shell, which needs the very bytes of the name.
    files.write_text(files.STANDARD_STREAM, f"Wrote {launcher}. To use it:\n  {advice}\n")
    return 0
