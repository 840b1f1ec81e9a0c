"""The one op of MLIR's `emitc` dialect that generators put between tile ops."""

import re
from typing import TYPE_CHECKING

from compiler.dialect.properties import STRING
from compiler.dialect.spec import STANDARD_LEVEL

if TYPE_CHECKING:
    from compiler.dialect.ir import Op

_LINE_COMMENT = re.compile(r"//[ ->@-\[\]-~]*")  # a backslash or trigraph could join the next line


def comment_of(verbatim: "Op") -> str:
    """Its text. Code that no analysis can see could undo the synchronisation, and is refused."""
    text: str = verbatim.attr("value")
    if not _LINE_COMMENT.fullmatch(text):
        raise verbatim.unsupported("with anything but one `//` comment of plain characters")
    return text


STANDARD_LEVEL.family("C++ text").op(
    "emitc.verbatim",
    "Writes a line into the C++. pto-ls takes only a `//` comment, as PyPTO's markers are.",
    attributes={"value": STRING},
    syntax="$value {attrs}",
)
