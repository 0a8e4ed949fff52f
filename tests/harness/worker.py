"""The process that holds libtorchc. Its argument is the descriptor of its connection."""

import contextlib
import sys
from functools import partial
from multiprocessing.connection import Connection

from harness.binding import Binding
from harness.channel import Channel, FunctionRef, map_leaves


def main():
    binding = Binding()

    def revive(leaf):
        if isinstance(leaf, FunctionRef):
            return partial(channel.request, leaf.number)
        return leaf

    def serve(method, arguments, keywords):
        arguments, keywords = map_leaves((arguments, keywords), revive)
        return getattr(binding, method)(*arguments, **keywords)

    channel = Channel(Connection(int(sys.argv[1])), serve)
    with contextlib.suppress(EOFError):
        channel.wait()


if __name__ == "__main__":
    main()
