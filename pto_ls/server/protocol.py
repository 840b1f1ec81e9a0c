"""pygls, with its gaps closed: every request is answered, and the text is ours to keep."""

import json
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException, JsonRpcInternalError
from pygls.protocol import LanguageServerProtocol
from pygls.protocol.json_rpc import MsgId

_TEXT_SYNC = (lsp.TEXT_DOCUMENT_DID_OPEN, lsp.TEXT_DOCUMENT_DID_CHANGE, lsp.TEXT_DOCUMENT_DID_CLOSE)


class Protocol(LanguageServerProtocol):
    def _register_builtin_features(self) -> None:
        super()._register_builtin_features()  # type: ignore[no-untyped-call]
        # Its documents split lines at form feeds too, and split the whole text for each position.
        for method in _TEXT_SYNC:
            del self.fm.builtin_features[method]

    def structure_message(self, data: dict[str, Any]) -> Any:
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
