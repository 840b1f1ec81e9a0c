from tests.pto_ls.cli.samples import BROKEN, reported, save


def test_folders_are_walked_in_order_honouring_gitignore_and_exclude(pto_ls):
    names = [
        "b.pto",
        "a/z.pto",
        "a/x.gen.pto",
        "a/keep.gen.pto",
        "build/c.pto",
        ".hidden/d.pto",
        "old/e.pto",
        "c.pto",
    ]
    save(
        dict.fromkeys(names, BROKEN)
        | {
            ".gitignore": "build/\nnonsense\\\n*.gen.pto\n",
            "a/.gitignore": "!keep.gen.pto",
            "pto-ls.toml": 'exclude = ["old"]',
        }
    )
    expected = [(name, "unknown-op") for name in ("a/keep.gen.pto", "a/z.pto", "b.pto", "c.pto")]
    assert reported(pto_ls("--check", "--format=json", "-j2")) == expected
    assert reported(pto_ls("--check", "--format=json")) == expected  # from the cache
    assert reported(pto_ls("--check", "--format=json", "build/c.pto")) == [
        ("build/c.pto", "unknown-op")
    ]


def test_a_gitignore_may_start_with_a_byte_order_mark(pto_ls):
    save({".gitignore": "\ufeffa.pto\n", "a.pto": BROKEN})
    assert pto_ls("--check").status == 0


def test_a_dash_is_standard_input_even_beside_a_folder_of_that_name(pto_ls):
    save({"-/a.pto": ""})
    assert pto_ls("--check", "-", stdin=BROKEN).status == 1
