"""A guest's process: calls the functions that `bench.host` sends, until its input ends."""

import os
import sys
import traceback

from bench.guests import wire

if __name__ == "__main__":
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # What a peer prints is no reply.
    while request := wire.receive(sys.stdin.buffer):
        try:
            function, arguments, keywords = wire.decode(request)
            reply = wire.encode((function(*arguments, **keywords), None))
        except Exception:
            reply = wire.encode((None, traceback.format_exc()))
        wire.send(replies, reply)
