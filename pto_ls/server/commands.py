"""Code actions for a client that takes no literals: each is a command that sends its edit."""

from collections.abc import Sequence

from lsprotocol import types as lsp

from pto_ls.server.open_file import OpenFile
from pto_ls.server.session import Session, outdated

_APPLY = "pto.applyAction"
_LITERALS = "text_document.code_action.code_action_literal_support"


def offer_if_needed(ls: Session) -> None:
    """Must come before the server states its capabilities."""
    if not ls.can(_LITERALS):
        del ls.protocol.fm.feature_options[lsp.TEXT_DOCUMENT_CODE_ACTION]  # they list kinds
        ls.command(_APPLY)(_apply)


def for_client(ls: Session, file: OpenFile, actions: list[dict[str, object]]) -> Sequence[object]:
    if ls.can(_LITERALS):
        return actions
    state = file.uri, file.buffer.revision
    return [
        action.get("command")
        or {"title": action["title"], "command": _APPLY, "arguments": [*state, action["edit"]]}
        for action in actions
        if ("edit" in action or "command" in action) and ls.can("workspace.apply_edit")
    ]


async def _apply(ls: Session, uri: str, revision: int, edit: lsp.WorkspaceEdit) -> None:
    if ls.opened(uri).buffer.revision != revision:
        raise outdated()
    await ls.workspace_apply_edit_async(lsp.ApplyWorkspaceEditParams(edit))
