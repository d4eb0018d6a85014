"""A server on loopback, and downloads that point at it."""

import hashlib
import io
import tarfile
import threading
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product

LEXICON = "".join(
    f"{a}{b} {a} {b} # a comment\n" for a, b in product("BDFGKLMNPRS", repeat=2)
).encode()


@contextmanager
def serving(files, asked=None):
    """Yield the address of some files. One given as (bytes, length) claims that length."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.lstrip("/")
            if asked is not None:
                asked.append(name)
            if name not in files:
                self.send_error(404)
                return
            data = files[name]() if callable(files[name]) else files[name]
            data, length = data if isinstance(data, tuple) else (data, len(data))
            self.send_response(200)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def moved(download, address, files):
    """Point a download at the server. Where it has a checksum, that of the served file is taken."""
    names = {url.rpartition("/")[2]: md5 for url, md5 in download.urls.items()}
    urls = {f"{address}/{x}": md5 and hashlib.md5(files[x]).hexdigest() for x, md5 in names.items()}
    return replace(download, urls=urls)


def archive(members):
    """Pack bytes as files, and strings as the targets of links."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(data, str):
                member.type, member.linkname = tarfile.SYMTYPE, data
                tar.addfile(member)
            else:
                member.size = len(data)
                tar.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def contents(folder, top):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {f"{top}/{path.relative_to(folder).as_posix()}": path.read_bytes() for path in files}
