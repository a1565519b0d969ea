"""Asks a question with nothing but pyzmq and msgpack, by docs/protocol.md.

    export ASKQ_BROKER=ipc://$HOME/.local/state/askq/run/broker.sock
    export ASKQ_KEY=$(askq key create example)
    python3 ask.py shop "How many orders are there?"

A tcp:// broker also needs ASKQ_CREDENTIALS.
"""

import json
import os
import struct
import sys
import time
import uuid
from pathlib import Path
from typing import Any

import msgpack
import zmq

PING_MS = 500
PATIENCE_S = 15
NULL, BOOLEAN, INTEGER, FLOAT, TEXT, BINARY = range(6)

Head = dict[str, Any]


def connect() -> Any:
    socket: Any = zmq.Context.instance().socket(zmq.DEALER)
    socket.linger = 0
    if "ASKQ_CREDENTIALS" in os.environ:
        credentials = json.loads(Path(os.environ["ASKQ_CREDENTIALS"]).read_text())
        socket.curve_serverkey = credentials["broker_key"].encode()
        socket.curve_publickey = credentials["public_key"].encode()
        socket.curve_secretkey = credentials["secret_key"].encode()
    socket.connect(os.environ["ASKQ_BROKER"])
    return socket


def call(socket: Any, request: Head) -> tuple[Head, bytes]:
    """The reply's head and body. The request goes out again whenever the broker is a new one."""
    session = None
    heard = time.monotonic()
    head: Head = {}
    body = bytearray()
    socket.send(msgpack.packb({"v": 1, "type": "ping"}))
    while time.monotonic() - heard < PATIENCE_S:
        if not socket.poll(PING_MS):
            socket.send(msgpack.packb({"v": 1, "type": "ping"}))
            continue
        first, *chunks = socket.recv_multipart()
        if first:
            head, body = msgpack.unpackb(first), bytearray()
        body += b"".join(chunks)
        if head["type"] == "reply" and len(body) == sum(head.get("parts", [])):
            return head, bytes(body)
        if head["type"] == "pong" and head.get("session"):
            heard = time.monotonic()
            if head["session"] != session:
                session = head["session"]
                socket.send(msgpack.packb({"v": 1, "id": 1, **request}))
    sys.exit("no broker answers")


def decode_cell(kind: int, value: bytes, text: bytes) -> object:
    if kind in (TEXT, BINARY):
        offset, size = struct.unpack("<II", value)
        content = text[offset : offset + size]
        return content.decode() if kind == TEXT else content
    (number,) = struct.unpack("<d" if kind == FLOAT else "<q", value)
    return {NULL: None, BOOLEAN: bool(number)}.get(kind, number)


def decode_rows(table: Head) -> list[list[object]]:
    return [
        [
            decode_cell(kinds[row], values[8 * row : 8 * row + 8], text)
            for kinds, values, text in table["data"]
        ]
        for row in range(table["row_count"])
    ]


def main(db: str, question: str) -> None:
    request = {"db": db, "question": question, "idempotency_key": uuid.uuid4().hex}
    submission = {"type": "submit", "key": os.environ["ASKQ_KEY"], "request": request, "wait": True}
    reply, body = call(connect(), submission)
    error = reply.get("error") or reply["run"]["error"]
    if error:
        sys.exit(error["message"])
    table = msgpack.unpackb(body)
    for row in [table["columns"], *decode_rows(table)]:
        print(*("NULL" if cell is None else cell for cell in row), sep="\t")
    if table["truncated"]:
        print("The answer is truncated.", file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("Usage: ask.py DATABASE QUESTION")
    main(sys.argv[1], sys.argv[2])
