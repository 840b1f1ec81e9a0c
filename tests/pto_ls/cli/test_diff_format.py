import difflib
import random
import re

from pto_ls.cli.formats.diff import unified_diff


def patched(text, diff):
    old, new, done = text.splitlines(keepends=True), [], 0
    for line in diff.splitlines(keepends=True)[2:]:
        if header := re.match(r"@@ -(\d+)(,0 )?.*\+(\d+)(,0 )?", line):
            start = int(header[1]) - (not header[2])
            new += old[done:start]
            done = start
            assert len(new) == int(header[3]) - (not header[4])
            continue
        if line[0] != "+":
            assert old[done] == line[1:]
            done += 1
        if line[0] != "-":
            new.append(line[1:])
    return "".join(new + old[done:])


def test_any_diff_turns_the_old_text_into_the_new():
    choose, stock = random.Random(0), ["a\n", " a\n", "b\n", "c\n", "\n", "}\n"]
    for _ in range(500):
        old = choose.choices(stock, k=choose.randrange(30))
        new = list(old)
        for at in choose.choices(range(30), k=3):
            new[at : at + choose.randrange(3)] = choose.choices(stock, k=choose.randrange(3))
        before, after = "".join(old), "".join(new)
        assert patched(before, unified_diff("f", before, after)) == after


def test_hunks_are_those_of_difflib_where_lines_are_distinct():
    old = [f"line {number}\n" for number in range(40)]
    new = ["first\n", *old[:6], *old[7:20], " line 20\n", "\n", *old[21:39]]
    wanted = "".join(difflib.unified_diff(old, new, "f", "f"))
    assert unified_diff("f", "".join(old), "".join(new)) == wanted
