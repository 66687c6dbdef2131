"""Answers every POST after a set delay, and sleeps in between, as an idle machine does.

The kernel stamps each arrival, so the time that this process takes to wake is charged to no sender. Node cannot read
those stamps. Usage: stamping_server.py REPLIES_JSON DELAY_MS EVENT_GAP_MS. It prints its port, and when its input
closes, what it has seen.
"""

import gc
import json
import re
import select
import socket
import struct
import sys
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path

SO_TIMESTAMPNS = 35
TIMESPEC = struct.Struct("ll")
LENGTH = re.compile(rb"\ncontent-length: *(\d+)", re.IGNORECASE)
# How every prompt of the benchmark opens. railgauge's check calls and warm-up calls open otherwise.
OPENING = b'"Question '


@dataclass
class Request:
    connection: socket.socket
    writes: list[bytes]
    is_prompt: bool
    arrived_ns: int
    due_ns: int
    written: int = 0
    replied_ns: int | None = None


class Server:
    def __init__(self, replies: list[list[bytes]], delay_ns: int, event_gap_ns: int) -> None:
        self.replies = replies
        self.delay_ns = delay_ns
        self.event_gap_ns = event_gap_ns
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        # Accepted sockets inherit both.
        self.listener.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        self.listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.unread: dict[socket.socket, bytes] = {}
        self.requests: list[Request] = []
        # All in one line wait equally long, so the first is always due first.
        self.unanswered: deque[Request] = deque()
        self.streaming: deque[Request] = deque()
        self.connections: dict[int, socket.socket] = {}
        self.epoll = select.epoll()

    def serve(self) -> None:
        while True:
            lines = [line for line in (self.unanswered, self.streaming) if line]
            wait_s = max(0, min(line[0].due_ns for line in lines) - time.time_ns()) / 1e9 if lines else None
            # Unlike Python's epoll, select takes a time of under a millisecond.
            ready = select.select([sys.stdin, self.listener, self.epoll], [], [], wait_s)[0]
            if sys.stdin in ready:
                return
            if self.listener in ready:
                self.accept()
            if self.epoll in ready:
                for descriptor, _ in self.epoll.poll(0):
                    self.read(self.connections[descriptor])
            for line in lines:
                while line and line[0].due_ns <= time.time_ns():
                    self.write(line.popleft())

    def accept(self) -> None:
        connection = self.listener.accept()[0]
        self.connections[connection.fileno()] = connection
        self.unread[connection] = b""
        self.epoll.register(connection, select.EPOLLIN)

    def read(self, connection: socket.socket) -> None:
        try:
            data, stamps, _, _ = connection.recvmsg(65536, socket.CMSG_SPACE(TIMESPEC.size))
        except ConnectionError:
            data = b""
        if not data:
            del self.unread[connection]
            connection.close()
            return
        self.unread[connection] += data
        head, gap, body = self.unread[connection].partition(b"\r\n\r\n")
        length = LENGTH.search(head)
        if not gap or (length and len(body) < int(length[1])):
            return
        self.unread[connection] = b""
        seconds, nanoseconds = TIMESPEC.unpack(stamps[0][2])
        reply = self.replies[len(self.requests) % len(self.replies)]
        arrived_ns = seconds * 10**9 + nanoseconds
        request = Request(connection, reply, OPENING in body, arrived_ns, arrived_ns + self.delay_ns)
        self.requests.append(request)
        self.unanswered.append(request)

    def write(self, request: Request) -> None:
        at_ns = time.time_ns()
        try:
            request.connection.sendall(request.writes[request.written])
        except OSError:
            return  # The sender left first.
        if request.written == 0:
            request.replied_ns = at_ns
        request.written += 1
        if request.written < len(request.writes):
            request.due_ns = at_ns + self.event_gap_ns
            self.streaming.append(request)

    def seen(self) -> list[tuple[float, float | None, bool]]:
        """Each request's arrival and reply, in ms from the first arrival, and whether it was a prompt."""
        ordered = sorted(self.requests, key=lambda request: request.arrived_ns)
        first_ns = ordered[0].arrived_ns if ordered else 0
        return [
            ((one.arrived_ns - first_ns) / 1e6, one.replied_ns and (one.replied_ns - first_ns) / 1e6, one.is_prompt)
            for one in ordered
        ]


def main() -> None:
    gc.disable()
    replies = [[text.encode() for text in writes] for writes in json.loads(Path(sys.argv[1]).read_text())]
    server = Server(replies, *(round(float(ms) * 1e6) for ms in sys.argv[2:4]))
    print(server.listener.getsockname()[1], end="", flush=True)
    server.serve()
    print(json.dumps(server.seen()))


if __name__ == "__main__":
    main()
