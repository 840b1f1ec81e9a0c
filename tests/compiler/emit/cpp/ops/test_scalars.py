import pytest

from tests.compiler.emit.cpp.harness import WINDOW, statements


@pytest.mark.parametrize(
    ("written", "passed"),
    [
        ("", "%f"),
        ("%5.2f%%", "%5.2f%%"),
        ("%s %lld %d %", "%%s %lld %%d %%"),
        ("%%d %n", "%%d %%n"),
    ],
)
def test_a_format_reads_one_number_at_most(written, passed):
    assert statements(f'pto.print ins("{written}", %x : f32)', x="f32") == [
        f'cce::printf("{passed}", x);'
    ]


def test_local_arrays():
    array = "!pto.local_array<2x4xi32>"
    source = f"""
        %a = pto.declare_local_array -> {array}
        pto.local_array_set %a[%i, %i], %x : {array}, i32
        %ids = pto.declare_eventid_array -> !pto.eventid_array<4>
    """
    assert statements(source, i="index", x="i32") == [
        "int32_t a[2][4];",
        "a[i][i] = x;",
        "int32_t ids[4] = {};",
    ]


def test_a_cast_of_a_view_takes_its_address():
    cast = "%p = builtin.unrealized_conversion_cast %v : {v} to !pto.ptr<f32>"
    assert statements(cast, v=WINDOW) == ["__gm__ float* p = (__gm__ float*)v.data();"]
