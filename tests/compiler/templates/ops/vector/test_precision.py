import numpy as np
import pytest

from tests.compiler.templates.lowering import PRECISE, binary


@pytest.mark.parametrize(
    ("element", "extremes"), [("f32", [1e-42, -3e-39, 2e38]), ("f16", [6e-8, -3e-5, 6e4])]
)
def test_precise_division_of_special_values(element, extremes):
    values = np.array([0.0, -1.5, 3.0, 7.1, np.inf, np.nan, *extremes])
    given = {"a": np.repeat(values, values.size), "b": values}
    binary("tdiv", f"1x96x{element}", PRECISE % "div", given=given, rtol=1e-9)
