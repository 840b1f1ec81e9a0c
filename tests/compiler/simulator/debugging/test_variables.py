import ml_dtypes
import numpy as np
import pytest

import pto_ls
from compiler.dialect.types import scalar
from compiler.simulator.debugging.elements import Standing, of_data
from compiler.simulator.debugging.variables import InspectionError, variable
from compiler.simulator.numerics.data import Data
from tests.compiler.simulator.debugging.kernels import KERNELS, line_of, scope
from tests.support import example

X = np.arange(42, dtype=np.float32).reshape(6, 7)


@pytest.fixture(scope="module")
def padded():
    with pto_ls.debug(KERNELS / "padded.pto", "padded", X) as session:
        session.break_at(20)
        session.resume()
        yield session


def test_valid_padded_and_unwritten_elements_are_told_apart(padded):
    tile = padded.evaluate("%tile")
    assert tile.text == "[12x8] valid 9x7, -0.75 to 40.25, 21 never written"
    assert (tile.array().compressed() == X.ravel() - 0.75).all()
    rows = tile.elements.grid().rows
    assert rows[0].standings == [Standing.VALID] * 7 + [Standing.PADDING]
    assert rows[6].standings == [Standing.UNWRITTEN] * 7 + [Standing.PADDING]
    assert rows[9].standings == [Standing.PADDING] * 8
    assert rows[1].texts[-2:] == ["12.25", "--"]


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("%tile[1, 2]", "8.25"),
        ("tile[%c1][%c1 + 1] == 8.25", "true"),
        ("%tile[7, 0]", "-- (never written)"),
        ("%tile[0, 7]", "-- (padding)"),
        ("%part[5]", "[7] 35 to 41"),
        ("%x[41]", "41.0"),
        ("max(%tile) - min(%tile[0])", "41.0"),
        ("isnan(%tile) or not isinf(%shift)", "true"),
        ("-7 / 2 * 2 + -7 % 2", "-7"),
        ("%c9 %4 + 0x10 + 1e1", "27.0"),
        ("false && %nothing", "false"),
        ("block", "0"),
    ],
)
def test_expressions(padded, text, result):
    assert padded.evaluate(text).text == result


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("%tlie", "did you mean `%tile`"),
        ("%c1 ==", "ends too early"),
        ("%c1 = 2", "`= 2` is unexpected"),
        ("print('x')", "is unexpected"),
        ("%tile.shape", "has no value"),
        ("open(1)", "there is no function `open`"),
        ("%tile > 0", "%tile is no number"),
        ("%tile[7, 0] > 0", "never written"),
        ("%tile[12]", "its extent is 12"),
        ("%tile[0.5]", "an integer"),
        ("%c1[0]", "has no elements"),
        ("1 % 0", "divides by zero"),
        ("max(%tile[8])", "no valid element"),
        ("!" * 301, "at most 300 characters"),
    ],
)
def test_a_bad_expression_says_why(padded, text, problem):
    with pytest.raises(InspectionError, match=problem):
        padded.evaluate(text)


def test_the_longest_expression_nests_no_deeper_than_python_can(padded):
    assert padded.evaluate("!" * 299 + "0").text == "true"


def test_a_grid_is_a_window_on_any_shape():
    numbers = np.arange(2 * 40 * 300).reshape(2, 40, 300)
    grid = of_data(Data(numbers), None).grid(64, 256)
    assert (grid.extents, grid.page, len(grid.rows)) == ((80, 300), (32, 256), 16)
    assert (grid.rows[0].label, grid.rows[0].texts) == (
        "1, 24",
        list(map(str, numbers[1, 24, 256:])),
    )
    rows = of_data(Data(np.arange(20)), None).grid().rows
    assert [(row.label, len(row.texts)) for row in rows] == [("0", 16), ("16", 4)]
    assert of_data(Data(np.zeros((0, 4))), None).grid().rows == []


def test_narrow_floats_show_as_the_numbers_that_they_stand_for():
    assert variable("%h", ml_dtypes.bfloat16(1.5), scalar("bf16")).number == 1.5
    pairs = of_data(Data(np.array([[0x21, 0xF3]], np.uint8)), scalar("!pto.f4E2M1x2"))
    assert pairs.array().tolist() == [[0.5, 1, 1.5, -6]]
    assert pairs.at(0).at(3).cells().texts() == ["-6.0"]


def test_registers_and_masks_show_in_a_lowered_kernel():
    text = pto_ls.compile(example("add"), backend="vpto", output="vpto", sync="insert")
    a, b, total = np.full((3, 16, 256), [[[1]], [[2]], [[0]]], np.float32)
    with pto_ls.debug(text, "add", a, b, total, 16) as session:
        session.break_at(line_of(text, "pto.vsts"))
        session.resume()
        texts = [each.text for each in scope(session, "Values").values()]
        assert "[64] all 3" in texts
        assert any(text.endswith(" set") for text in texts)
        assert scope(session, "Registers")["ctrl"].text.startswith("0x")


def test_a_struct_or_a_local_array_shows_the_fields_that_were_set():
    shown = variable("%pair", {(1,): np.float32(0.5), (0,): 7})
    assert shown.text == "2 fields set"
    assert [(each.name, each.number) for each in shown.members] == [("[0]", 7), ("[1]", 0.5)]
