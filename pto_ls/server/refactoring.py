"""Refactorings. A code action only names one; its edit is worked out once it is chosen."""

from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from compiler.diagnostics import Span
from compiler.dialect.fields import tile_type
from compiler.dialect.types import spell_shape
from compiler.wording import one_of
from pto_ls.analysis.background.tasks import refactored
from pto_ls.analysis.refactorings import offers
from pto_ls.server.open_file import OpenFile
from pto_ls.server.routes import executes, given, handles
from pto_ls.server.session import Session, outdated

_REFACTOR = "pto.refactor"
_ASK_FOR_TILE = "pto.askForTile"  # a client's command, which it lists in `experimental.commands`


def offered(
    ls: Session, file: OpenFile, span: Span, is_invoked: bool
) -> Iterator[dict[str, object]]:
    """Under the light bulb alone there is only the fix, or nearly every line would have one."""
    document = file.buffer.document
    for found in file.buffer.diagnostics:
        is_here = found.span.meets(span)
        if is_here and found.code in offers.CURED_BY_PLACING:
            action = _action(ls, file, offers.PLACE_TILES, found.span.start)
            yield action | {"kind": "quickfix", "diagnostics": [file.diagnostic(found)]}
            break
    for refactoring in offers.refactorings_at(document, span.start) if is_invoked else ():
        if refactoring is not offers.CHANGE_TILE:
            yield _action(ls, file, refactoring, span.start)
        elif _has_command(ls, _ASK_FOR_TILE) and (tile := offers.tile_at(document, span.start)):
            type, title = tile_type(tile.fact), f"{refactoring.title}..."
            now = {"to": f"{spell_shape(type.shape)}x{type.element}", "tile": tile.name}
            arguments = [_request(file, refactoring, span.start) | now]
            command = lsp.Command(title, _ASK_FOR_TILE, arguments=arguments)
            yield {"title": title, "kind": refactoring.kind, "command": command}


def _has_command(ls: Session, name: str) -> bool:
    extras = ls.client_capabilities.experimental
    listed = extras.get("commands") if isinstance(extras, dict) else None
    return isinstance(listed, list) and name in listed


def _request(file: OpenFile, refactoring: offers.Refactoring, offset: int) -> dict[str, object]:
    line, character = file.lines.position(offset)
    place = {"uri": file.uri, "version": file.version, "line": line, "character": character}
    return {"name": refactoring.name, **place}


def _action(
    ls: Session, file: OpenFile, refactoring: offers.Refactoring, offset: int
) -> dict[str, object]:
    request = _request(file, refactoring, offset)
    action: dict[str, object] = {"title": refactoring.title, "kind": refactoring.kind}
    text_document = ls.client_capabilities.text_document
    abilities = text_document.code_action if text_document else None
    if abilities and abilities.resolve_support and "edit" in abilities.resolve_support.properties:
        return action | {"data": request}
    return action | {"command": lsp.Command(refactoring.title, _REFACTOR, arguments=[request])}


@handles(lsp.CODE_ACTION_RESOLVE)
async def resolve(ls: Session, action: lsp.CodeAction) -> lsp.CodeAction:
    if action.data is not None:
        action.edit = await _edit(ls, action.data)
    return action


@executes(_REFACTOR)
async def refactor(ls: Session, *arguments: object) -> bool:
    """Takes `{name, uri, line, character, to}`, and says whether the client applied the edit."""
    edit = await _edit(ls, arguments[0] if len(arguments) == 1 else None)
    answer = await ls.workspace_apply_edit_async(lsp.ApplyWorkspaceEditParams(edit))
    return answer.applied


async def _edit(ls: Session, request: object) -> lsp.WorkspaceEdit:
    if not isinstance(request, dict):
        raise JsonRpcInvalidParams("give one object, with `name`, `uri`, `line` and `character`")
    params = SimpleNamespace(**{"to": "", "line": 0, "character": 0, **request})
    file, name = ls.opened(given(params, "uri", str)), given(params, "name", str)
    if name not in offers.REFACTORINGS:
        raise JsonRpcInvalidParams(f"`name` must be {one_of(offers.REFACTORINGS)}")
    if request.get("version", file.version) != file.version:
        raise outdated()
    offset = file.lines.offset(given(params, "line", int), given(params, "character", int))
    task = partial(refactored, name, offset, given(params, "to", str))
    edits = await ls.in_worker(file, _REFACTOR, task)
    if isinstance(edits, str) or not edits:
        reason = edits or "it is all as this would make it"
        raise JsonRpcException(f"Nothing was changed: {reason}", lsp.LSPErrorCodes.RequestFailed)
    can = (
        f"workspace.workspace_edit.{x}" for x in ("document_changes", "change_annotation_support")
    )
    if not all(map(ls.can, can)):
        return file.workspace_edit(edits)
    # An edit that needs confirmation is shown in a preview first.
    note = lsp.ChangeAnnotation(offers.REFACTORINGS[name].title, needs_confirmation=True)
    changes = lsp.TextDocumentEdit(
        lsp.OptionalVersionedTextDocumentIdentifier(file.uri, file.version),
        [lsp.AnnotatedTextEdit(name, file.range(span), text) for span, text in edits],
    )
    return lsp.WorkspaceEdit(document_changes=[changes], change_annotations={name: note})
