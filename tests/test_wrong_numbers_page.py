import re
import shlex
import shutil
from pathlib import Path

from pto_ls.cli.run import main

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/wrong-numbers.md").read_text("utf-8")


def rounded(text):
    """The last digits of an exponential depend on the processor."""
    return re.sub(r"(\.\d{3})\d+ *", r"\1 ", text)


def test_the_page_shows_what_its_commands_print(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    kernel = Path(shutil.copy(ROOT / "examples/mistakes/wrong_sum.pto", tmp_path))
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1])
    sessions = re.findall(r"```console\n\$ pto-ls run (.*?)\n(.*?)```", PAGE, re.DOTALL)
    for command, shown in sessions:
        main(shlex.split(command))
        printed = rounded("".join(capsys.readouterr()))
        assert set(rounded(shown).splitlines()) <= set(printed.splitlines())
    kernel.write_text(kernel.read_text().replace("trowsum ins(%t", "trowsum ins(%e"))
    assert main(shlex.split(sessions[1][0])) == 0
