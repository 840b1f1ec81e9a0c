"""Writes out each type alias where it is used, and removes its definition.

    !tile = !pto.tile_buf<vec, 16x64xf32>
    ...
    %t = pto.alloc_tile : !tile

becomes

    %t = pto.alloc_tile : !pto.tile_buf<vec, 16x64xf32>
"""

from compiler.diagnostics import Edit, Span
from compiler.frontend.document import Document, Program
from pto_ls.analysis.refactorings.draft import meaning_span
from pto_ls.analysis.text.editing import STRING_OR_COMMENT, delete, edited_copy
from pto_ls.analysis.text.targets import names_in


def expand_aliases(document: Document, program: Program) -> list[Edit]:
    text, meanings = document.text, dict[str, str]()

    def expansions(part: Span) -> list[Edit]:
        used = (found for found in names_in(text, part) if found["name"] in meanings)
        return [Edit(Span(*found.span("name")), meanings[found["name"]]) for found in used]

    edits, done = [], program.span.start
    for name, alias in program.aliases.items():  # in written order; each may use earlier ones
        if name.startswith("!"):
            edits += [*expansions(Span(done, alias.span.start)), delete(text, alias)]
            span, done = meaning_span(alias), alias.span.end
            meanings[name] = _on_one_line(edited_copy(text, span, expansions(span)))
    return edits + expansions(Span(done, program.span.end))


def _on_one_line(type: str) -> str:
    bare = STRING_OR_COMMENT.sub(lambda found: "" if found["comment"] else found[0], type)
    return " ".join(line.strip() for line in bare.splitlines())
