"""An HTTP server on loopback, in this process, whose answers come from a function."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import parse_headers
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread

Answer = Callable[[str], bytes]  # the raw response for a path

HTML, JSON = "Content-Type: text/html", "Content-Type: application/json"


@contextmanager
def mock_server(answer: Answer) -> Iterator[str]:
    """Yields the server's URL. The server never hangs up, so an unfinished response stalls."""

    class Handler(StreamRequestHandler):
        def handle(self) -> None:
            with suppress(ConnectionError):
                while line := self.rfile.readline():
                    self.rfile.read(int(parse_headers(self.rfile).get("content-length", 0)))
                    self.wfile.write(answer(line.split()[1].decode()))

    class Listener(ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 64

    with Listener(("127.0.0.1", 0), Handler) as listener:
        Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listener.server_address[1]}"
        finally:
            listener.shutdown()


def response(body: bytes, header: str = "Content-Type: text/plain", status: int = 200) -> bytes:
    return f"HTTP/1.1 {status} \r\n{header}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


def silent(_: str) -> bytes:
    return b""


def site(page: Callable[[int], str], pages: int) -> Answer:
    """A site with `/0.html` and so on, all linked from its first page. `page` gives their text."""

    def answer(path: str) -> bytes:
        number = path[1:].removesuffix(".html")
        if path == "/":
            body = "".join(f'<p><a href="{n}.html">Page {n}</a></p>' for n in range(pages))
        elif number.isdigit():
            body = f"<h1>Page {number}</h1><p>{page(int(number))}</p>"
        else:
            return response(b"", status=404)
        return response(f"<html><body><main>{body}</main></body></html>".encode(), HTML)

    return answer
