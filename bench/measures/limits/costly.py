"""Limits that take gibibytes or a long wait to reach."""

import gzip
import socket
import zlib
from contextlib import ExitStack
from pathlib import Path
from time import perf_counter

from bench.client import Client
from bench.fixtures import GIB, KIB, MIB
from bench.http_client import serve_http
from bench.measures.limits.case import (
    FILES,
    Attempt,
    Case,
    Outcome,
    made,
    observed,
    read_attempt,
    view_attempt,
    write,
)
from bench.measures.limits.stores import LOGS
from bench.measures.limits.upstream import API
from bench.packed import OFFICE, RELATION, relationships, zip_file
from bench.pdf import pdf_of_streams
from bench.process import ServerError
from bench.servers import Server
from bench.usage import peak_memory

GIBIBYTES_SECONDS = 20
DATABASE = "[sources.db]\nkind = 'sql'\nurl = 'postgres://reader@{address}/shop'\n"


def long_log() -> bytes:
    line = b"2024-01-15T09:30:00Z INFO sent".ljust(KIB - 1) + b"\n"
    return gzip.compress(line * KIB) * (4 * GIB // MIB + 1)


def expanding_pdf() -> bytes:
    """Its one page has 3 GiB of spaces."""
    packer = zlib.compressobj(wbits=-15)
    piece = packer.compress(b" " * MIB) + packer.flush(zlib.Z_FULL_FLUSH)
    stream = b"\x78\x9c" + piece * (3 * GIB // MIB) + packer.flush()
    return pdf_of_streams([stream], "/Filter /FlateDecode ")


def large_slides() -> bytes:
    """Five slides, each within the limit for one member."""
    main = f'xmlns:p="{OFFICE}/presentationml/2006/main" xmlns:r="{RELATION}"'
    index = "".join(f'<p:sldId id="{256 + n}" r:id="r{n}"/>' for n in range(5))
    slide = f"<p:sld {main}><p:cSld><p:spTree/></p:cSld></p:sld>".ljust(110 * MIB)
    return zip_file(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": relationships([("officeDocument", "ppt/presentation.xml")]),
            "ppt/presentation.xml": (
                f"<p:presentation {main}><p:sldIdLst>{index}</p:sldIdLst></p:presentation>"
            ),
            "ppt/_rels/presentation.xml.rels": relationships(
                [("slide", f"slide{n}.xml") for n in range(5)]
            ),
            **{f"ppt/slide{n}.xml": slide for n in range(5)},
        }
    )


def one_session_more(server: Server, folder: Path) -> Outcome:
    write(folder, FILES)
    with serve_http(server, folder) as endpoint:
        for _ in range(10_001):
            started = perf_counter()
            try:
                with endpoint.temporary_client() as client:
                    client.initialize()
            except ServerError as error:
                return Outcome(str(error), perf_counter() - started, peak_memory(endpoint.pid))
    return Outcome("", 0, None)


def never_connecting(uri: str, config: str) -> Attempt:
    """Linux ignores a new connection to a port whose queue is full."""

    def attempt(server: Server, folder: Path) -> Outcome:
        with ExitStack() as stack:
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=0))
            stack.enter_context(socket.create_connection(listener.getsockname()))
            address = "{}:{}".format(*listener.getsockname())
            filled = config.format(address=address, url=f"http://{address}")
            return read_attempt(uri, config=filled)(server, folder)

    return attempt


def masked_length(client: Client) -> str:
    shown = "".join(client.read_parts("files:///a.ini")[1]).count("Q")
    return f"{20 - shown / KIB:.0f} KiB masked"


CASES = [
    Case("Sessions of one caller", "10,000", one_session_more, is_capped=False),
    Case(
        "A log, unpacked",
        "4 GiB",
        read_attempt("logs:///app?tail=1", {"app.log.gz": made(long_log)}, LOGS),
        wait=GIBIBYTES_SECONDS,
    ),
    Case(
        "Memory of a conversion",
        "2 GiB",
        view_attempt("a.pdf", "as=text", made(expanding_pdf)),
        wait=GIBIBYTES_SECONDS,
        is_capped=False,
    ),
    Case(
        "An Office file, unpacked",
        "512 MiB",
        view_attempt("a.pptx", "as=text", made(large_slides)),
        wait=GIBIBYTES_SECONDS,
        is_capped=False,
    ),
    Case("The wait to connect to an API", "10 s", never_connecting("api:///a", API), wait=10),
    Case("The wait for a database", "5 s", never_connecting("db:///a", DATABASE), wait=5),
    Case(
        "A secret that is masked",
        "16 KiB",
        observed(masked_length, {"a.ini": f"password = 7{'Q' * 20 * KIB}\n"}),
    ),
]
