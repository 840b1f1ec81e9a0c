from xml.etree import ElementTree

from pto_ls.analysis.views.memory_picture import picture
from tests.pto_ls.analysis.views.kernels import ADD, TILE, TOO_BIG, absolute, map_of, tiles_at
from tests.support import kernel


def test_a_tile_with_a_run_time_address_is_named_but_not_drawn():
    body = f"%t = pto.alloc_tile addr = %where : {TILE}\n" + absolute("t", "t")
    plan = map_of(kernel(body, "%where: i64"))
    assert plan.spaces[0].blocks == []
    assert "placed at run time: %t" in picture(plan)


def test_tiles_that_do_not_fit_are_still_drawn():
    plan = map_of(TOO_BIG)
    assert plan.is_refused
    assert "UB 320 of 248 KiB" in picture(plan)


def test_a_name_stays_text_in_the_picture():
    svg = picture(map_of(ADD.replace("@add", r'@"<script>&\01"')))
    texts = [element.text for element in ElementTree.fromstring(svg).iter()]
    assert "@<script>&\ufffd on A5" in texts


def test_a_dense_map_lists_every_tile_and_names_more_of_them_with_zoom():
    names = [f"a_tile_with_a_long_name_{number}" for number in range(20)]
    uses = "".join(absolute(name, name) for name in names)
    plan = map_of(kernel(tiles_at(**dict.fromkeys(names, 0)) + uses))

    def mentions(zoom):
        texts = [element.text for element in ElementTree.fromstring(picture(plan, zoom)).iter()]
        return {texts.count(f"%{name}") for name in names}

    assert (mentions(1), mentions(16)) == ({1}, {2})
