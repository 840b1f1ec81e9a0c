"""A client of `pto-ls dap`, in another process."""

import json
import subprocess
import sys
from itertools import count

COMMAND = [sys.executable, "-m", "pto_ls", "dap"]


class Client:
    def __init__(self):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(COMMAND, stdin=pipe, stdout=pipe, stderr=pipe)
        self.numbers, self.received = count(1), []

    def read(self):
        header = self.process.stdout.readline()
        assert header.startswith(b"Content-Length: "), self.process.stderr.read().decode()
        assert self.process.stdout.readline() == b"\r\n"
        message = json.loads(self.process.stdout.read(int(header.split()[1])))
        self.received.append(message)
        assert message["seq"] == len(self.received)
        return message

    def request(self, command, /, **arguments):
        """The response. Only output may come before it."""
        seq = next(self.numbers)
        content = json.dumps(
            {"seq": seq, "type": "request", "command": command, "arguments": arguments},
            ensure_ascii=False,
        ).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(content), content))
        self.process.stdin.flush()
        while (message := self.read())["type"] == "event":
            assert message["event"] == "output"
        assert (message["request_seq"], message["command"]) == (seq, command)
        return message

    def ask(self, command, /, **arguments):
        response = self.request(command, **arguments)
        assert response["success"], response["message"]
        return response.get("body")

    def refusal(self, command, /, **arguments):
        response = self.request(command, **arguments)
        assert not response["success"]
        return response["message"]

    def event(self, name):
        """The body of the next event that is not output."""
        while (message := self.read())["event"] == "output":
            pass
        assert message["event"] == name, message
        return message["body"]

    @property
    def output(self):
        return "".join(m["body"]["output"] for m in self.received if m.get("event") == "output")

    def launch(self, program, initialize=(), **arguments):
        self.ask("initialize", adapterID="pto", **dict(initialize))
        self.ask("launch", program=str(program), **arguments)
        self.event("initialized")

    def stop_after(self, command, **arguments):
        self.ask(command, **arguments)
        return self.event("stopped")

    def top(self, thread=1):
        return self.ask("stackTrace", threadId=thread)["stackFrames"][0]

    def children(self, parent, **paging):
        found = self.ask("variables", variablesReference=parent["variablesReference"], **paging)
        return {each["name"]: each for each in found["variables"]}

    def close(self):
        """The adapter must end when its input does, whatever the kernel is doing."""
        _, errors = self.process.communicate(timeout=60)
        assert (self.process.returncode, errors) == (0, b"")
