"""pygls, with its gaps closed: every request is answered, and the text is ours to keep."""

import json
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException, JsonRpcInternalError, JsonRpcInvalidRequest
from pygls.protocol import LanguageServerProtocol
from pygls.protocol.json_rpc import MsgId, RPCMessage

_TEXT_SYNC = (lsp.TEXT_DOCUMENT_DID_OPEN, lsp.TEXT_DOCUMENT_DID_CHANGE, lsp.TEXT_DOCUMENT_DID_CLOSE)


class Protocol(LanguageServerProtocol):
    _is_ending = False  # pygls notes `shutdown` only once it has answered

    def _refusal(self, method: str) -> JsonRpcException | None:
        """Why a message comes at the wrong time. pygls would fail on it, or leave it unanswered."""
        if self._is_ending:
            return JsonRpcInvalidRequest("the server has been shut down")
        if method == lsp.INITIALIZE:
            return JsonRpcInvalidRequest("`initialize` came twice") if self._workspace else None
        if self._workspace is None:
            code = lsp.ErrorCodes.ServerNotInitialized
            return JsonRpcException("`initialize` must come first", code)
        return None

    def handle_message(self, message: RPCMessage | None) -> None:
        if message is not None:
            self._is_ending |= getattr(message, "method", None) == lsp.SHUTDOWN
            super().handle_message(message)

    def _register_builtin_features(self) -> None:
        super()._register_builtin_features()  # type: ignore[no-untyped-call]
        # Its documents split lines at form feeds too, and split the whole text for each position.
        for method in _TEXT_SYNC:
            del self.fm.builtin_features[method]

    def structure_message(self, data: dict[str, Any]) -> Any:
        """None for a message that comes at the wrong time; a request is then told why."""
        method = data.get("method") if "jsonrpc" in data else None
        if method and method != lsp.EXIT and (refusal := self._refusal(method)):
            if "id" in data:
                self._send_response(data["id"], error=refusal.to_response_error())
            return None
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            if "id" in data and "method" in data:
                self._send_response(data["id"], error=error.to_response_error())
            raise

    def _send_response(
        self, msg_id: MsgId, result: Any | None = None, error: lsp.ResponseError | None = None
    ) -> None:
        self._result_types.pop(msg_id, None)
        try:
            self.send(id=msg_id, **({"error": error} if error else {"result": result}))
        except (TypeError, ValueError, AttributeError) as failure:
            self.send(id=msg_id, error=JsonRpcInternalError(repr(failure)).to_response_error())

    def send(self, **message: Any) -> None:
        """Plain JSON and LSP objects may be mixed; each object is converted by its own class."""
        body = json.dumps({"jsonrpc": self.VERSION, **message}, default=self._serialize_message)
        assert self.writer
        self.writer.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode("ascii"))
