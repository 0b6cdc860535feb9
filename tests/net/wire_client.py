"""Spark's protocol, written out plainly, so that tests can send what Spark's client never would."""

import base64
import hashlib
import re
import socket
import struct
import time


class RefusedError(Exception):
    """The service answered with a failure."""


def i32(number):
    return struct.pack(">i", number)


def i64(number):
    return struct.pack(">q", number)


def string(text):
    data = text if isinstance(text, bytes) else str(text).encode()
    return i32(len(data)) + data


def array(items, encode=string):
    return i32(len(items)) + b"".join(map(encode, items))


def frame(kind, *fields):
    body = bytes([kind]) + b"".join(fields)
    return i64(8 + len(body)) + body


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


class Client:
    def __init__(self, service, app="app", executor="1"):
        self.socket = socket.create_connection(("127.0.0.1", service.port), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.app = app
        self.executor = executor

    def __del__(self):
        self.socket.close()

    @property
    def ids(self):
        return string(self.app) + string(self.executor)

    def send(self, data):
        self.socket.sendall(data)

    def read(self, size):
        data = bytearray()
        while len(data) < size:
            piece = self.socket.recv(size - len(data))
            if not piece:
                raise ConnectionResetError
            data += piece
        return bytes(data)

    def is_closed(self):
        """Waits for the service's next move, which must be to close."""
        try:
            return self.socket.recv(1) == b""
        except ConnectionResetError:
            return True

    def receive(self):
        """Returns a reply's data: an RPC's body or a chunk. For a stream, it returns the size."""
        body = self.read(int.from_bytes(self.read(8)) - 8)
        match body[0]:
            case 1 | 4:
                return body[13:]
            case 7:
                return int.from_bytes(body[-8:])
            case kind:
                start = {2: 17, 5: 13, 8: 9 + int.from_bytes(body[1:5])}[kind]
                raise RefusedError(body[start:].decode())

    def rpc(self, tag, *fields):
        self.send(frame(3, i64(42), string(bytes([tag]) + b"".join(fields))))
        return self.receive()

    def register(self, directories, subdirectories=64):
        assert self.rpc(2, self.ids, array(directories), i32(subdirectories), string("")) == b""
        return self

    def open(self, shuffle, reduces, batch=False):
        """Opens a stream for {map: [reduce]}, and returns its id and its number of chunks."""
        lists = array(list(reduces.values()), lambda ids: array(ids, i32))
        maps = array(list(reduces), i64)
        return struct.unpack(
            ">xqi", self.rpc(9, self.ids, i32(shuffle), maps, lists, bytes([batch]))
        )

    def open_names(self, *names):
        return struct.unpack(">xqi", self.rpc(0, self.ids, array(names)))

    def ask(self, stream, chunks, streamed=False):
        requests = (
            frame(6, string(f"{stream}_{i}")) if streamed else frame(0, i64(stream), i32(i))
            for i in chunks
        )
        self.send(b"".join(requests))

    def drain(self, stream, count, streamed=False):
        self.ask(stream, range(count), streamed)
        return [self.read(self.receive()) if streamed else self.receive() for _ in range(count)]

    def fetch(self, shuffle, reduces, batch=False, streamed=False):
        return self.drain(*self.open(shuffle, reduces, batch), streamed)

    def remove(self, *names):
        return int.from_bytes(self.rpc(7, self.ids, array(names))[1:])

    def diagnose(self, shuffle, map_id, reduce, checksum, algorithm):
        fields = i32(shuffle), i64(map_id), i32(reduce), i64(checksum), string(algorithm)
        return self.rpc(16, self.ids, *fields)[1]

    def authenticate(self, secret, protection="auth"):
        challenge = self.rpc(0xEA, string(self.app), string("")).decode()
        nonce = re.search('nonce="(.*?)"', challenge)[1]
        user, password = (base64.b64encode(x.encode()).decode() for x in ("sparkSaslUser", secret))
        key = hashlib.md5(f"{user}:default:{password}".encode()).digest()
        a1 = hashlib.md5(key + f":{nonce}:own".encode()).hexdigest()

        def digest(method):
            a2 = hashlib.md5(f"{method}:null/default".encode()).hexdigest()
            return hashlib.md5(f"{a1}:{nonce}:00000001:own:auth:{a2}".encode()).hexdigest()

        token = f'cnonce="own",response={digest("AUTHENTICATE")},qop={protection}'
        assert self.rpc(0xEA, string(self.app), string(token)).decode() == f"rspauth={digest('')}"
        return self
