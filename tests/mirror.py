"""A local stand-in for MNIST's mirrors: the bundled digits, as gzipped idx files."""

import gzip
import hashlib
import threading
import zlib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from tests.data_tools import idx
from vae.data.mnist import FILES


class Handler(SimpleHTTPRequestHandler):
    def copyfile(self, source, output):
        output.write(source.read(300_000))
        self.server.go_on.wait(120)
        output.write(source.read())


class Mirror(ThreadingHTTPServer):
    """The first of its `urls` is dead. A download stalls part way until `go_on` is set."""

    def __init__(self, folder, data):
        super().__init__(("127.0.0.1", 0), partial(Handler, directory=folder))
        self.folder, self.go_on = folder, threading.Event()
        self.urls = [f"http://127.0.0.1:{self.server_port}/{path}" for path in ("down/", "")]
        parts = [part for s in (data.train, data.test) for part in (s.images[:, 0], s.labels)]
        folder.mkdir()
        self.crcs, self.md5s = [], []
        for name, content in zip(FILES, (idx(part.byte().numpy()) for part in parts), strict=True):
            (folder / f"{name}.gz").write_bytes(archive := gzip.compress(content, 1))
            self.crcs.append(zlib.crc32(content))
            self.md5s.append((f"{name}.gz", hashlib.md5(archive).hexdigest()))
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *error):
        self.go_on.set()
        self.shutdown()
        super().__exit__(*error)
