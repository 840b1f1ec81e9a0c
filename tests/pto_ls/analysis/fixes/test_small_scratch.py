from tests.pto_ls.analysis.cursors import fixed
from tests.support import findings, kernel

DATA, SMALL = "!pto.tile_buf<vec, 32x256xf32>", "!pto.tile_buf<vec, 32x8xf32>"
COLUMN = "!pto.tile_buf<vec, 32x1xf32, blayout=col_major>"


def reduction(scratch, then=""):
    body = f"""
        %data = pto.alloc_tile : {DATA}
        %tmp = pto.alloc_tile : {scratch}
        %peak = pto.alloc_tile : {COLUMN}
        pto.texpands ins(%x : f32) outs(%data : {DATA})
        pto.trowmax ins(%data, %tmp : {DATA}, {scratch}) outs(%peak : {COLUMN})
        {then}"""
    return kernel(body, "%x: f32")


def test_the_scratch_grows_to_the_source():
    assert fixed(reduction(SMALL), unsafe=True, sync="insert") == reduction(DATA)


def test_not_if_the_tile_is_more_than_scratch():
    text = reduction(SMALL, f"pto.texpands ins(%x : f32) outs(%tmp : {SMALL})")
    (found,) = findings(text, stage="pipeline", sync="insert")
    assert (found.code, found.fixes) == ("scratch-too-small", ())
