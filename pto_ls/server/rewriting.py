"""Code actions, rename and formatting."""

from collections.abc import Iterator, Sequence

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from compiler.diagnostics import Diagnostic, Fix, Span
from pto_ls.analysis.actions import actions_at, suppress
from pto_ls.analysis.background.tasks import every_safe_fix, written_flags
from pto_ls.analysis.formatting import formatting_edits
from pto_ls.analysis.references import RenameError, defined_target, rename
from pto_ls.analysis.views import write_flags
from pto_ls.server import refactoring
from pto_ls.server.commands import for_client
from pto_ls.server.open_file import OpenFile
from pto_ls.server.routes import handles
from pto_ls.server.session import PATIENCE_SECONDS, Session

_FIX_ALL = "source.fixAll.pto"
_WRITE_FLAGS = "refactor.rewrite.flags"
_ADVICE = "refactor.rewrite.speed"
_KINDS = ["quickfix", "refactor.extract", "refactor.inline", "refactor.rewrite", _FIX_ALL]


@handles(lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions(_KINDS, resolve_provider=True))
async def code_actions(ls: Session, params: lsp.CodeActionParams) -> Sequence[object]:
    file, only = ls.file(params), params.context.only

    def is_wanted(kind: str) -> bool:
        asked = (getattr(prefix, "value", prefix) for prefix in only or ())
        return not only or any(f"{kind}.".startswith(f"{prefix}.") for prefix in asked)

    is_invoked = params.context.trigger_kind != lsp.CodeActionTriggerKind.Automatic
    if params.context.diagnostics or is_invoked:
        await ls.settled(file, PATIENCE_SECONDS)  # the fixes of the slow tier are for one revision
    wants_offers = any(is_wanted(kind) for kind in (*_KINDS, _ADVICE) if kind != _FIX_ALL)
    offers = list(_offers(file, file.span(params.range), is_invoked)) if wants_offers else []
    is_fix_all = bool(only) and is_wanted(_FIX_ALL)
    if is_fix_all and (edits := await ls.in_worker(file, _FIX_ALL, every_safe_fix)):
        offers.append((_FIX_ALL, Fix("Fix all safe problems", tuple(edits)), None))
    actions = [_action(file, kind, fix, found) for kind, fix, found in offers if is_wanted(kind)]
    lazy = refactoring.offered(ls, file, file.span(params.range), is_invoked)
    actions += (action for action in lazy if is_wanted(str(action["kind"])))
    if is_invoked and is_wanted(_WRITE_FLAGS):  # it compiles the file twice
        actions += await _write_flags(ls, file, file.offset(params.range.start))
    return for_client(ls, file, actions)


def _action(file: OpenFile, kind: str, fix: Fix, cured: Diagnostic | None) -> dict[str, object]:
    action: dict[str, object] = {"title": fix.title, "kind": kind}
    if cured:
        action |= {"diagnostics": [file.diagnostic(cured)], "isPreferred": fix in cured.fixes[:1]}
    return action | {"edit": file.workspace_edit(fix.edits)}


async def _write_flags(ls: Session, file: OpenFile, offset: int) -> list[dict[str, object]]:
    if not write_flags.is_offered(file.buffer.document, offset, file.buffer.insights):
        return []
    action = {"title": write_flags.TITLE, "kind": _WRITE_FLAGS}
    edits = await ls.in_worker(file, _WRITE_FLAGS, written_flags)
    if not isinstance(edits, str):
        return [action | {"edit": file.workspace_edit(edits)}]
    can_explain = ls.can("text_document.code_action.disabled_support")
    return [action | {"disabled": {"reason": edits}}] if can_explain else []


def _offers(
    file: OpenFile, span: Span, is_invoked: bool
) -> Iterator[tuple[str, Fix, Diagnostic | None]]:
    document = file.buffer.document
    for found in file.buffer.diagnostics:
        if found.span.meets(span):
            fixes = (*found.fixes, suppress.offer(document, found))
            yield from (("quickfix", fix, found) for fix in fixes if fix)
    for advice in file.advice:
        if advice.fix and advice.span.meets(span):
            yield _ADVICE, advice.fix._replace(title=f"{advice.title}: {advice.saving}"), None
    for kind, fix in actions_at(document, span.start, is_invoked=is_invoked):
        yield kind, fix, None


@handles(lsp.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(ls: Session, params: lsp.PrepareRenameParams) -> lsp.Range | None:
    file = ls.file(params)
    target = defined_target(file.buffer.document, file.offset(params.position))
    return file.range(Span(target.span.start + 1, target.span.end)) if target else None


@handles(lsp.TEXT_DOCUMENT_RENAME)
def rename_all(ls: Session, params: lsp.RenameParams) -> lsp.WorkspaceEdit | None:
    file = ls.file(params)
    target = defined_target(file.buffer.document, file.offset(params.position))
    if target is None:
        return None
    try:
        return file.workspace_edit(rename(file.buffer.document, target, params.new_name))
    except RenameError as error:
        raise JsonRpcException(str(error), lsp.LSPErrorCodes.RequestFailed) from None


@handles(lsp.TEXT_DOCUMENT_FORMATTING)
def format_all(ls: Session, params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit]:
    file = ls.file(params)
    return file.text_edits(formatting_edits(file.buffer.document))


@handles(lsp.TEXT_DOCUMENT_RANGE_FORMATTING)
def format_range(ls: Session, params: lsp.DocumentRangeFormattingParams) -> list[lsp.TextEdit]:
    file = ls.file(params)
    return file.text_edits(formatting_edits(file.buffer.document, file.span(params.range)))
