"""One suggestion."""

from typing import Literal, NamedTuple

Category = Literal["op", "value", "type", "attribute", "case", "function", "keyword"]


class Item(NamedTuple):
    label: str
    category: Category
    detail: str = ""
    insert: str | None = None  # else the label
    is_snippet: bool = False
    doc: str = ""
