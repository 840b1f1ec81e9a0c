import pytest

from tests.compiler.pipeline.shared.sketches import SMALL, lowered, refusal, sketch

PLACED = "%at = arith.constant 0 : i64; %a = pto.alloc_tile addr = %at : TILE"
MOVED = f"{PLACED}; %b = pto.tassign %a, %at : TILE -> TILE"
RESERVE = '%r = pto.reserve_buffer {name = "r", size = 512, location = <vec>, auto = %s} -> i32'


def reserve(how):
    return RESERVE.replace("%s", how)


@pytest.mark.parametrize(
    ("body", "options", "code"),
    [
        (PLACED, {}, "wrong-level"),
        ("new a", {"level": "level3"}, "wrong-level"),
        (MOVED, {"level": "level3", "sync": "insert"}, "wrong-level"),
        (reserve("false, base = 0"), {}, "wrong-level"),
        (reserve("true"), {"level": "level3"}, "wrong-level"),
        (reserve("false, base = 32"), {"level": "level3"}, "alignment"),
        (reserve("false, base = 196352"), {"level": "level3"}, "memory-overflow"),
    ],
)
def test_refused(body, options, code):
    assert refusal(sketch(body, SMALL), **options).code == code


def test_level3_takes_addresses_and_moves_them():
    assert "pto.tassign" in lowered(sketch(f"{MOVED}; fill b", SMALL), level="level3")
