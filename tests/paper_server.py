"""A local stand-in for the repositories of the paper's data.

To run a command against it, with an empty cache: python tests/paper_server.py ORIGINALS COMMAND...
"""

import gzip
import os
import struct
import subprocess
import sys
import zipfile
import zlib
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from urllib.parse import quote

LAYOUT = {  # each archive's folder of data, and the stem of its files
    "WSLC.zip": ("WSLC/dataset/real", "music_genre"),
    "Code and Datasets.zip": ("Code and Datasets/dataset/real-world/income", "income94L10"),
    "DCTNC.rar": ("DCTNC/datasets/labelme", "labelme"),
}


def variable_integer(number):
    encoded = bytearray()
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    return bytes([*encoded, number])


def rar_block(header):
    sized = variable_integer(len(header)) + header
    return struct.pack("<I", zlib.crc32(sized)) + sized


def write_rar(path, members):
    """RAR 5 without compression, since no free library writes that format."""
    blocks = [b"Rar!\x1a\x07\x01\x00", rar_block(b"\x01\x00\x00")]
    for name, content in members.items():
        size = variable_integer(len(content))
        header = b"\x02\x02" + size  # a file, followed by data
        header += b"\x04" + size + variable_integer(0o100644)  # with a checksum; its mode
        header += struct.pack("<I", zlib.crc32(content)) + b"\x00\x01"  # stored, on Unix
        header += variable_integer(len(name)) + name.encode()
        blocks += [rar_block(header), content]
    path.write_bytes(b"".join([*blocks, rar_block(b"\x05\x00\x00")]))


def write_zip(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def build_archives(originals, folder):
    for archive, (inner, stem) in LAYOUT.items():
        members = {f"{inner}/../notes.txt": b"no data"}
        for path in originals.glob(f"{stem}.*"):
            content = path.read_bytes()
            if path.suffix == ".gz":
                content = gzip.decompress(content)
            members[f"{inner}/{path.name.removesuffix('.gz')}"] = content
        write = write_rar if archive.endswith(".rar") else write_zip
        write(folder / archive, members)


class RecordingHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.requested.append(self.path)
        super().do_GET()


@contextmanager
def serving(folder):
    """Serve the archives in `folder`. The server's `environment` points the package at it."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(RecordingHandler, directory=folder))
    server.requested = []
    lines = []
    for archive in LAYOUT:
        digest = sha256((folder / archive).read_bytes()).hexdigest()
        lines.append(f'"{archive}" {digest} http://127.0.0.1:{server.server_port}/{quote(archive)}')
    (folder / "registry.txt").write_text("\n".join(lines))
    server.environment = {
        "LDLCC_REGISTRY": str(folder / "registry.txt"),
        "LDLCC_CACHE": str(folder / "cache"),
        "no_proxy": "127.0.0.1",
    }
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        build_archives(Path(sys.argv[1]), Path(scratch))
        with serving(Path(scratch)) as running:
            sys.exit(subprocess.call(sys.argv[2:], env=os.environ | running.environment))
