from tests.compiler.emit.cpp.harness import TILE, WINDOW, statements

LOAD, STORE = "pto.tload ins(%v : {v}) outs(%t : {t})", "pto.tstore ins(%t : {t}) outs(%v : {v})"
BYPASS = " {cache_policy = #pto.load_cache_policy<l2_bypass>}"


def cpp(text, arch="a3"):
    return statements(text, arch, v=WINDOW, t=TILE, bytes="i64")


def test_an_offset_moves_a_copy_of_the_view():
    assert cpp(f"{LOAD}{BYPASS} offset = %bytes : i64\n{STORE}") == [
        "auto uncached = v;",
        "TASSIGN(uncached, (__gm__ float*)((uint64_t)v.data() + bytes));",
        "TLOAD(t, uncached);",
        "TSTORE(v, t);",
    ]


def test_the_policy_and_the_offset_do_nothing_alone():
    assert cpp(LOAD + BYPASS) == cpp(f"{LOAD} offset = %bytes : i64") == ["TLOAD(t, v);"]


def test_an_l2_hint_is_the_first_template_argument():
    load = LOAD + " {l2_hint = #pto.load_l2_hint<not_alloc_keep>}"
    store = STORE + " {l2_hint = #pto.store_l2_hint<normal_persistent>}"
    assert cpp(f"{load}\n{store}", "a5") == [
        "TLOAD<pto::TLoadL2Hint::NotAllocKeep>(t, v);",
        "TSTORE<pto::TStoreL2Hint::NormalPersistent>(v, t);",
    ]
