"""Calls between two processes, which can nest: a call into torchc may call back into the test."""

from collections import Counter
from dataclasses import dataclass


@dataclass(frozen=True)
class FunctionRef:
    number: int


def map_leaves(data, convert):
    if isinstance(data, dict):
        entries = {key: map_leaves(item, convert) for key, item in data.items()}
        return Counter(entries) if isinstance(data, Counter) else entries
    if isinstance(data, list | tuple):
        items = [map_leaves(item, convert) for item in data]
        return items if isinstance(data, list) else tuple(items)
    return convert(data)


class Channel:
    def __init__(self, connection, serve):
        self.connection, self.serve = connection, serve

    def request(self, *request):
        self.connection.send(("request", request))
        return self.wait()

    def wait(self):
        """Serves the other side's requests until it answers ours."""
        while True:
            kind, body = self.connection.recv()
            if kind == "result":
                return body
            if kind == "error":
                raise body
            try:
                reply = ("result", self.serve(*body))
            except Exception as error:
                reply = ("error", error)
            self.connection.send(reply)
