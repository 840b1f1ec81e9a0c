import subprocess
from pathlib import Path

from tests.support import example


def test_the_shim_is_a_ptoas(pto_ls):
    assert pto_ls("shim", "my $tools").status == 0
    Path("a.pto").write_text(example("softmax"))
    command = [
        "my $tools/ptoas",
        "a.pto",
        "-o",
        "a.cpp",
        "--enable-insert-sync",
        "--pto-level=level3",
        "--pto-arch",
        "a3",
    ]
    subprocess.run(command, check=True)
    assert '#include "pto/pto-inst.hpp"' in Path("a.cpp").read_text()
    assert subprocess.check_output([command[0], "--version"], text=True).startswith(
        "ptoas 0.60 (pto-ls "
    )
    Path("ptoas").write_text("the real one")
    assert (pto_ls("shim", ".").status, Path("ptoas").read_text()) == (2, "the real one")
