"""Builds the C++ of scalar code with the host's compiler, and runs it."""

import shutil
import subprocess

import pytest

from tests.support import compiled

COMPILER = shutil.which("c++")
LIBRARY = """
#include <stdint.h>
#include <stdio.h>
#define AICORE
#define __gm__
namespace pto {}
namespace cce { using ::printf; }
"""


@pytest.fixture
def run(tmp_path):
    """The lines that these C++ statements print, next to the compiled source."""
    if not COMPILER:
        pytest.skip("needs a C++ compiler")

    def build_and_run(source, statements):
        (tmp_path / "pto").mkdir()
        (tmp_path / "pto/pto-inst.hpp").write_text(LIBRARY)
        (tmp_path / "a.cpp").write_text(f"{compiled(source)}int main() {{ {statements} }}")
        traps = ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
        subprocess.run([COMPILER, "-std=c++17", *traps, "a.cpp"], cwd=tmp_path, check=True)
        return subprocess.check_output([tmp_path / "a.out"], text=True).splitlines()

    return build_and_run
