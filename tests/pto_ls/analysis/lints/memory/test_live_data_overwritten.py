import pytest

from tests.pto_ls.analysis.lints.marks import check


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
