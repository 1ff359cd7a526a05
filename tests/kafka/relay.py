"""The built-in cluster cannot add partitions to a topic, so this hides some and then shows them."""

import contextlib
import io
import socket
import struct
import threading

METADATA = 3


def frames(connection):
    with connection.makefile("rb") as stream:
        while len(size := stream.read(4)) == 4:
            yield stream.read(struct.unpack(">i", size)[0])


def in_background(function, *arguments):
    def run():
        with contextlib.suppress(OSError):
            function(*arguments)
    threading.Thread(target=run, daemon=True).start()


class Relay:
    def __init__(self, brokers, visible):
        self.visible = visible
        self.sockets = []
        self.ports = {}
        for broker in brokers.split(","):
            port = int(broker.split(":")[1])
            listener = socket.create_server(("127.0.0.1", 0))
            self.sockets.append(listener)
            self.ports[port] = listener.getsockname()[1]
            in_background(self.accept, listener, port)
        self.brokers = ",".join(f"127.0.0.1:{port}" for port in self.ports.values())

    def close(self):
        for each in self.sockets:
            with contextlib.suppress(OSError), each:
                each.shutdown(socket.SHUT_RDWR)

    def accept(self, listener, port):
        while True:
            client = listener.accept()[0]
            broker = socket.create_connection(("127.0.0.1", port))
            self.sockets += [client, broker]
            asked = set()
            in_background(self.pass_requests, client, broker, asked)
            in_background(self.pass_responses, broker, client, asked)

    def pass_requests(self, client, broker, asked):
        for frame in frames(client):
            if struct.unpack(">h", frame[:2])[0] == METADATA:
                asked.add(frame[4:8])
            broker.sendall(struct.pack(">i", len(frame)) + frame)

    def pass_responses(self, broker, client, asked):
        for frame in frames(broker):
            frame = self.edit_metadata(io.BytesIO(frame).read) if frame[:4] in asked else frame
            client.sendall(struct.pack(">i", len(frame)) + frame)

    def edit_metadata(self, read):
        """Version 2 of the response, with the relay's ports and only the visible partitions."""
        def number(size=4):
            return int.from_bytes(read(size), "big", signed=True)

        def sized(size, unit):
            count = number(size)
            return count.to_bytes(size, "big", signed=True) + read(unit * max(count, 0))

        def array(item, most=None):
            items = [item() for _ in range(number())][:most]
            return struct.pack(">i", len(items)) + b"".join(items)

        def broker():
            return read(4) + sized(2, 1) + struct.pack(">i", self.ports[number()]) + sized(2, 1)

        def partition():
            return read(10) + sized(4, 4) + sized(4, 4)

        def topic():
            return read(2) + sized(2, 1) + read(1) + array(partition, self.visible)

        return read(4) + array(broker) + sized(2, 1) + read(4) + array(topic)
