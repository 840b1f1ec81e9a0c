from compiler.analysis.byte_regions import ByteRegion
from compiler.chip import Pipe, Space
from tests.compiler.analysis.accesses import accesses, places
from tests.compiler.pipeline.sync.kernels import load, loop


def test_a_load_reads_its_window_and_writes_its_tile():
    source, target = accesses(load("%t1", row="%c8"))
    assert (source.pipe, source.writes, target.writes) == (Pipe.MTE2, False, True)
    assert source.regions[0].root.name_hint == "x"
    assert source.regions[0][2:4] == (2048, 4096)
    assert target.regions == (ByteRegion.strided(Space.VEC, None, 2048, 2048),)


def test_a_window_that_moves_covers_all_its_places():
    assert places(loop(load("%t0", row="%i"), upper="%c3")) == [(0, 10 * 256, False)]


def test_a_scalar_access_touches_one_element():
    moved = "%at = pto.addptr %x, %c8 : <f32> -> <f32>"
    assert places(moved, "%v = pto.load_scalar %at[%c2] : !pto.ptr<f32> -> f32") == [(40, 44, True)]
