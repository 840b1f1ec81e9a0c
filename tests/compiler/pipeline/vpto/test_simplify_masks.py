from tests.compiler.pipeline.vpto.lowering import ALL, LOAD, STORE, lowered, names


def test_interleaved_full_masks_are_full():
    halves = (
        "%all, %rest = pto.pintlv_b32 %one, %one : mask<b32>, mask<b32> -> mask<b32>, mask<b32>"
    )
    text = lowered("\n".join([ALL.replace("%all", "%one"), halves, LOAD, STORE]))
    assert names(text) == "vecscope pset_b32 vlds vsts"
