"""The parser that lark makes of `grammar.lark`, stored, since making it is a sixth of a cold start.

lark's own cache is no option: it unpickles from the shared temporary folder. Run as a program, this
module prints `parse_tables.json`.
"""

import json
from pkgutil import get_data
from typing import Any

import lark
from lark.grammar import Rule
from lark.lexer import TerminalDef


def load() -> lark.Lark:
    return lark.Lark.load(stored())


def stored() -> dict[str, Any]:
    tables: dict[str, Any] = json.loads(_read("parse_tables.json"), object_hook=_with_number_keys)
    return tables


def generate() -> dict[str, Any]:
    """The parser's tables. Only `source` can be compared: lark numbers states anew each time."""
    grammar = _read("grammar.lark")
    parser = lark.Lark(grammar, parser="lalr", start=["statement", "word", "attribute"])
    data, memo = parser.memo_serialize([TerminalDef, Rule])
    return {"source": [lark.__version__, grammar], "data": data, "memo": memo}


def _read(name: str) -> str:
    return (get_data("compiler.syntax", name) or b"").decode()


def _with_number_keys(entries: dict[str, Any]) -> dict[str | int, Any]:
    return {int(key) if key.isdigit() else key: value for key, value in entries.items()}


if __name__ == "__main__":
    print(json.dumps(generate(), separators=(",", ":")))
