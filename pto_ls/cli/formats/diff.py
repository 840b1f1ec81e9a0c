"""What `--diff` prints."""

import io


def unified_diff(path: str, before: str, after: str) -> str:
    import difflib  # not at every start of `--check`

    old, new = (io.StringIO(text, newline="\n").readlines() for text in (before, after))
    lines = difflib.unified_diff(old, new, path, path)
    return "".join(
        line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in lines
    )
