"""What users rely on keeps working from release to release."""

import json
import re
import tomllib
from pathlib import Path

import pytest

import pto_ls as api
from pto_ls.configuration import Configurations
from pto_ls.explanations import codes
from pto_ls.flags import FLAGS

HERE = Path(__file__).parent
PROMISED = tomllib.loads((HERE / "interface.toml").read_text("utf-8"))
EXTENSION = json.loads((HERE.parents[1] / "editors/vscode/package.json").read_bytes())[
    "contributes"
]
PRESENT = {
    "codes": codes(),
    "flags_of_ptoas": FLAGS,
    "api": api.__all__,
    "editor_settings": EXTENSION["configuration"]["properties"],
    "editor_commands": [command["command"] for command in EXTENSION["commands"]],
}


@pytest.mark.parametrize("kind", PRESENT)
def test_no_name_is_gone(kind):
    assert set(PROMISED[kind].split()) <= set(PRESENT[kind])


@pytest.mark.parametrize(("command", "options"), PROMISED["options"].items())
def test_no_command_or_option_is_gone(pto_ls, command, options):
    done = pto_ls(command, "--help")
    assert done.status == 0
    assert set(options.split()) <= set(re.findall(r"-[\w-]+", done.out))


def test_no_json_field_is_gone(pto_ls):
    (found,) = json.loads(pto_ls("--check", "--format=json", "-", stdin="pto.nothing").out)
    assert set(PROMISED["json_fields"].split()) <= set(found)


@pytest.mark.parametrize(
    ("file", "values"),
    [
        ("a.pto", ["a5", "level3", "vpto", "insert", ["sync", "unknown-op"], ["sync-stray-set"]]),
        ("legacy/a.pto", ["a2a3", "level1", "emitc", "barriers", ["syntax"], []]),
    ],
)
def test_a_stored_configuration_opens_whole(file, values):
    (layer,) = Configurations().layers_for(HERE / file)
    keys = ["arch", "level", "backend", "sync", "select", "ignore"]
    assert [layer.settings[key] for key in keys] == values
    assert Configurations().excludes(HERE / "panoramas/a.pto")
