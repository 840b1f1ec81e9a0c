"""The lints for memory, bounds and library rules. `// <- CODE` marks each line that is warned of."""

import re

import pytest

from compiler.diagnostics import apply_edits
from tests.support import expanded, findings, kernel

TYPES = """
!t = !pto.tile_buf<vec, 16x64xf32>
!half = !pto.tile_buf<vec, 8x64xf32>
!narrow = !pto.tile_buf<vec, 16x8xf32>
!ragged = !pto.tile_buf<vec, 16x64xf32, valid=?x64>
!open = !pto.tile_buf<vec, 16x64xf32, valid=?x?>
!tensor = !pto.tensor_view<?x?xf32>
!window = !pto.partition_tensor_view<?x64xf32>
"""
_MACROS = {
    r"fill (%\w+) : (\S+)": r"pto.texpands ins(%x : f32) outs(\1 : \2)",
    r"read (%\w+) : (\S+)": r"pto.tneg ins(\1 : \2) outs(\1 : \2)",
    r"at (\d+) :": r"pto.alloc_tile addr = #\1:i64 :",
    r"#(-?\d+)(?![\d:])": r"#\1:index",
}
TENSOR = "%all = pto.make_tensor_view %p, shape = [#40, #64], strides = [#64, #1] : !tensor\n"


def source(body):
    for pattern, replacement in _MACROS.items():
        body = re.sub(pattern, replacement, body)
    return TYPES + kernel(expanded(body), "%p: !pto.ptr<f32>, %x: f32, %n: index, %maybe: i1")


def lint(text, arch="a3", **options):
    level = "level3" if "addr =" in text else "level2"
    return findings(text, arch, "pipeline", level=level, sync="insert", **options)


def check(body, arch="a3", **options):
    """Gives the findings, after comparing them with the marks."""
    text = source(body)
    marks = re.finditer(r"// <- (\S+)", text)
    found = lint(text, arch, **options)
    assert sorted((text.count("\n", 0, f.span.start), f.code) for f in found) == [
        (text.count("\n", 0, mark.start()), mark[1]) for mark in marks
    ], found
    return found


def mark(code, is_faulty):
    return f"// <- {code}" if is_faulty else ""


def countdown(use="fill %t : !ragged", upper="#64", mark=""):
    return f"""
        scf.for %row = #0 to {upper} step #16 {{
          %left = arith.subi #40, %row : index
          %rows = arith.minsi %left, #16 : index
          %t = pto.alloc_tile valid_row = %rows : !ragged {mark}
          {use}
        }}"""


def test_a_negative_extent_names_its_trip_and_the_fix_ends_the_loop():
    body = countdown(mark="// <- valid-out-of-range")
    [found] = check(body)
    assert "`%rows` is -8 (on the last trip, %row = 48)" in found.message
    assert lint(apply_edits(source(body), found.fixes[0].edits)) == []


@pytest.mark.parametrize("condition", ["sgt, %left, #0", "slt, %row, %n"])
def test_a_guard_that_may_keep_the_faulty_trip_away_is_respected(condition):
    check(countdown(f"%ok = arith.cmpi {condition} : index\nscf.if %ok {{ fill %t : !ragged }}"))


def test_a_guard_that_does_not_depend_on_the_trip_hides_nothing():
    check(countdown("scf.if %maybe { fill %t : !ragged }", mark="// <- valid-out-of-range"))


def test_a_loop_of_unknown_length_has_no_last_trip():
    check(countdown(upper="%n"))


def test_a_carried_count_is_followed_over_the_trips_that_are_left_out():
    [found] = check("""
        %r = scf.for %i = #0 to #1000 step #1 iter_args(%left = #15000) -> index {
          %rows = arith.minsi %left, #16 : index
          %t = pto.alloc_tile valid_row = %rows : !ragged // <- valid-out-of-range
          fill %t : !ragged
          %next = arith.subi %left, #16 : index
          scf.yield %next : index
        }""")
    assert "is -984 (on the last trip, %i = 999)" in found.message


def test_ranges_that_only_seem_to_overflow_give_no_warning():
    check("""
        scf.for %i = #0 to #100 step #1 {
          %end = arith.addi %i, #16 : index
          %rows = arith.subi %end, %i : index
          %t = pto.alloc_tile valid_row = %rows : !ragged
          fill %t : !ragged
        }""")


def test_set_validshape_replaces_the_extent():
    check("""
        %t = pto.alloc_tile valid_row = #99 valid_col = #64 : !open
        scf.for %rows = #15 to #18 step #1 {
          pto.set_validshape %t, %rows, #64 : !open // <- valid-out-of-range
          fill %t : !open
        }""")


@pytest.mark.parametrize(
    ("size", "valid", "cut", "store"),
    [
        ("%rows", "%rows", "", ""),
        ("#16", "#16", "// <- window-outside", ""),
        ("#16", "%rows", "", "// <- store-window"),
        ("#16", "%n", "", ""),
    ],
)
def test_the_last_window_of_a_tensor(size, valid, cut, store):
    check(f"""{TENSOR}
        scf.for %row = #0 to #40 step #16 {{
          %left = arith.subi #40, %row : index
          %rows = arith.minsi %left, #16 : index
          %t = pto.alloc_tile valid_row = {valid} : !ragged
          fill %t : !ragged
          %w = pto.partition_view %all, offsets = [%row, #0], sizes = [{size}, #64] {cut}
            : !tensor -> !window
          pto.tstore ins(%t : !ragged) outs(%w : !window) {store}
        }}""")


@pytest.mark.parametrize(
    ("upper", "step", "marked"),
    [(64, 8, ""), (72, 8, "// <- window-outside"), (56, 4, "// <- misaligned-tile")],
)
def test_subviews_along_a_tile(upper, step, marked):
    check(f"""
        %t = pto.alloc_tile : !t
        scf.for %col = #0 to #{upper} step #{step} {{
          %part = pto.subview %t[#0, %col] sizes [16, 8] : !t -> !narrow {marked}
          fill %part : !narrow
        }}""")


@pytest.mark.parametrize(
    ("upper", "step", "marked"),
    [(64, 16, ""), (80, 16, "// <- window-outside"), (48, 8, "// <- misaligned-tile")],
)
def test_extractions_for_the_cube(upper, step, marked):
    mat = "!pto.tile_buf<mat, 16x64xf16, blayout=col_major, slayout=row_major>"
    left = "!pto.tile_buf<left, 16x16xf16, slayout=row_major>"
    check(f"""
        %one = arith.constant 1.0 : f16
        %m = pto.alloc_tile : {mat}
        %l = pto.alloc_tile : {left}
        pto.texpands ins(%one : f16) outs(%m : {mat})
        scf.for %k = #0 to #{upper} step #{step} {{
          pto.textract ins(%m, #0, %k : {mat}, index, index) outs(%l : {left}) {marked}
        }}""")


@pytest.mark.parametrize(("arch", "slots", "is_past"), [("a3", 2, 0), ("a3", 3, 1), ("a5", 3, 0)])
def test_all_slots_must_fit(arch, slots, is_past):
    ring = f"!pto.multi_tile_buf<vec, 16x64xf32, count={slots}>"
    check(
        f"""%ring = pto.alloc_multi_tile addr = #188416:i64 : {ring} {mark("tile-past-end", is_past)}
        %t = pto.multi_tile_get %ring[#0] : {ring} -> !t
        fill %t : !t""",
        arch,
    )


@pytest.mark.parametrize(
    "body",
    [
        # Reused too early, at the same address.
        """%b = at 0 : !t
        read %a : !t
        fill %b : !t // <- live-data-overwritten
        read %b : !t
        read %a : !t""",
        # The next trip still needs it.
        """%b = at 2048 : !t
        scf.for %i = #0 to %n step #1 {
          pto.tneg ins(%a : !t) outs(%out : !t)
          fill %b : !t // <- live-data-overwritten
        }""",
        # Reused when it is dead.
        """%b = at 2048 : !t
        read %a : !t
        fill %b : !t
        read %b : !t""",
        # Filled again.
        """%b = at 2048 : !t
        fill %b : !t
        scf.if %maybe { fill %a : !t }
        read %a : !t""",
        # Assembled from parts.
        """%b = at 2048 : !half
        fill %b : !half
        read %a : !t""",
        # Updated in a loop, under another name.
        """scf.for %i = #0 to #4 step #1 {
          %b = at 0 : !t
          pto.tneg ins(%a : !t) outs(%out : !t)
          pto.tneg ins(%out : !t) outs(%b : !t)
          pto.tneg ins(%b : !t) outs(%out : !t)
        }""",
        # Its first row is copied onto itself.
        """%b = at 0 : !pto.tile_buf<vec, 1x8xf32>
        pto.textract ins(%a, #0, #0 : !t, index, index) outs(%b : !pto.tile_buf<vec, 1x8xf32>)
        pto.tprint ins(%b : !pto.tile_buf<vec, 1x8xf32>)
        read %a : !t""",
        # On different paths.
        """%b = at 2048 : !t
        scf.if %maybe { fill %b : !t } else { read %a : !t }""",
        # Only the rows that are not valid overlap.
        """%b = pto.alloc_tile addr = #8192:i64 valid_row = #4 : !ragged
        %c = at 10240 : !t
        fill %b : !ragged
        fill %c : !t
        read %b : !ragged""",
    ],
)
def test_tiles_that_share_bytes(body):
    check(f"%a = at 0 : !t\n%out = at 65536 : !t\nfill %a : !t\n{body}")


@pytest.mark.parametrize(
    ("op", "address", "arch", "is_harmful"),
    [
        ("tneg", 4096, "a3", False),
        ("tneg", 3840, "a3", False),
        ("tneg", 4352, "a3", True),
        ("trecip", 4096, "a3", True),
        ("trecip", 4096, "a5", False),
        ("trecip", 8192, "a3", False),
    ],
)
def test_working_in_place(op, address, arch, is_harmful):
    check(
        f"""%a = at 4096 : !t
        %b = at {address} : !t
        fill %a : !t
        pto.{op} ins(%a : !t) outs(%b : !t) {mark("overlapping-operands", is_harmful)}""",
        arch,
    )


@pytest.mark.parametrize(
    ("op", "data", "scratch", "arch", "is_small"),
    [
        ("trowmax", "32x256", "32x8", "a3", True),
        ("trowmax", "32x256", "32x8", "a5", False),
        ("trowmax", "32x256", "32x32", "a3", False),
        ("trowmax", "32x64", "1x8", "a3", False),
        ("trowmax", "32x512", "32x64", "a3", False),
        ("trowsum", "32x512", "32x64", "a3", True),
        ("trowsum", "32x512", "16x256", "a3", True),
    ],
)
def test_the_scratch_of_a_row_reduction(op, data, scratch, arch, is_small):
    data, scratch = (f"!pto.tile_buf<vec,{shape}xf32>" for shape in (data, scratch))
    column = "!pto.tile_buf<vec, 32x1xf32, blayout=col_major>"
    marked = mark("scratch-too-small", is_small)
    body = f"""%d = pto.alloc_tile : {data}
        %tmp = pto.alloc_tile : {scratch}
        %r = pto.alloc_tile : {column}
        fill %d : {data}
        pto.{op} ins(%d, %tmp : {data}, {scratch}) outs(%r : {column}) {marked}"""
    for found in check(body, arch):
        assert lint(apply_edits(source(body), found.fixes[0].edits)) == []


@pytest.mark.parametrize(
    "body",
    [
        "scf.for %i = #0 to %n step #1 { read %t : !t } // <- unwritten-tile",
        "scf.if %maybe { fill %t : !t }\nread %t : !t",
        """scf.for %i = #0 to #9 step #1 {
          %later = arith.cmpi sgt, %i, %n : index
          scf.if %later { read %t : !t } else { fill %t : !t }
        }""",
        """scf.for %i = #0 to #9 step #1 {
          %once = arith.cmpi eq, %i, #5 : index
          scf.if %once { fill %t : !t }
        }
        read %t : !t""",
        """%top = pto.subview %t[#0, #0] sizes [8, 64] : !t -> !half
        %bottom = pto.subview %t[#8, #0] sizes [8, 64] : !t -> !half
        fill %top : !half
        read %bottom : !half // <- unwritten-tile""",
        """%other = pto.alloc_tile : !t
        %either = arith.select %maybe, %t, %other : !t
        fill %either : !t
        read %t : !t""",
    ],
)
def test_reading_before_writing(body):
    check(f"%t = pto.alloc_tile : !t\n{body}")


@pytest.mark.parametrize(
    ("arch", "tile", "is_lacking"),
    [
        ("a3", "vec, 32x32xf32", True),
        ("a3", "vec, 32x32xf32, blayout=col_major", False),
        ("a3", "mat, 32x32xf32, slayout=col_major", False),
        ("a3", "mat, 32x32xf32, blayout=col_major, slayout=row_major", True),
        ("a5", "mat, 32x32xf32, blayout=col_major, slayout=row_major", False),
    ],
)
def test_loads_from_a_column_major_view(arch, tile, is_lacking):
    window, tile = "!pto.partition_tensor_view<32x32xf32>", f"!pto.tile_buf<{tile}>"
    check(
        f"""%all = pto.make_tensor_view %p, shape = [#32, #32], strides = [#1, #32] : !tensor
        %w = pto.partition_view %all, offsets = [#0, #0], sizes = [#32, #32] : !tensor -> {window}
        %t = pto.alloc_tile : {tile}
        pto.tload ins(%w : {window}) outs(%t : {tile}) {mark("library-layout", is_lacking)}""",
        arch,
    )


def test_library_rules_are_only_for_the_cpp_back_end():
    empty = "!pto.tile_buf<vec,16x64xf32,valid=0x64>"
    text = source(f"%t = pto.alloc_tile : {empty}\nfill %t : {empty}")
    assert [found.code for found in lint(text, "a5")] == ["library-empty-tile"]
    assert lint(text, "a5", backend="vpto", output="pto-ir") == []


def test_deep_nests_cost_a_bounded_number_of_steps():
    loops = "".join(f"scf.for %i{depth} = #0 to #1000 step #1 {{\n" for depth in range(30))
    check(f"%t = pto.alloc_tile : !t\n{loops}read %t : !t // <- unwritten-tile\n{'}' * 30}")
