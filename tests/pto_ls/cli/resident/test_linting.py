import os
import sys
from pathlib import Path

import pytest

from tests.support import example

if sys.platform != "linux":
    pytest.skip("only Linux has a resident process", allow_module_level=True)

from pto_ls.cli.resident import call

FLAGS = call.read_arguments(["--pto-level=level3", "--enable-insert-sync"])[1]
QUIET = example("softmax")
UNWRITTEN = "\n".join(line for line in QUIET.splitlines() if "pto.tload" not in line)


@pytest.mark.parametrize("text", [QUIET, UNWRITTEN, f"{QUIET}\n// -----\n{UNWRITTEN}"])
def test_lints_on_another_core_change_nothing(text):
    alone = call.compile_in_memory("a.pto", text.encode(), FLAGS)
    assert ("warning" in alone.messages) == (text != QUIET)
    assert call.compile_in_memory("a.pto", text.encode(), FLAGS, may_fork=True) == alone


def test_the_kernel_for_warming_up_passes_every_stage():
    sample = Path(os.path.dirname(call.__file__), "warm_up.pto").read_bytes()
    messages, output = call.compile_in_memory("a.pto", sample, FLAGS)
    assert (messages, "TMATMUL" in output) == ("", True)
