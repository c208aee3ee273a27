"""Jobs on other servers of a given size: a site, an API and a mounted MCP server."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.http_client import serve_http
from bench.measures.growth.job import LINEAR, Job, listing, miss, read, search, with_config
from bench.measures.growth.records import LIST_ALL
from bench.mock_server import JSON, mock_server, response, site
from bench.servers import Server


def site_pages(_: Path, count: int) -> list[Job]:
    @contextmanager
    def config(_: Server, __: Path) -> Iterator[str]:
        with mock_server(site(lambda number: f"About order{number}x. " * 20, count)) as url:
            yield f"[sources.site]\nkind = 'site'\nurl = '{url}/'"

    jobs = [
        search(mode, f"order{count - 1}x&in=site", f"{count - 1}.md")
        for mode in ["literal", "ranked"]
    ]
    return [with_config(job, config) for job in jobs]


def api_routes(_: Path, count: int) -> list[Job]:
    key = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}
    route = {
        "get": {"summary": "One order", "parameters": [{"$ref": "#/components/parameters/id"}]}
    }
    document = {
        "openapi": "3.1.0",
        "paths": {f"/orders{number}/{{id}}": route for number in range(count)},
        "components": {"parameters": {"id": key}},
    }

    @contextmanager
    def config(_: Server, __: Path) -> Iterator[str]:
        def answer(path: str) -> bytes:
            return response(json.dumps(document if path == "/api.json" else path).encode(), JSON)

        with mock_server(answer) as url:
            yield f"[sources.api]\nkind = 'http'\nurl = '{url}'\nopenapi = '{url}/api.json'"

    last = f"/orders{count - 1}/"
    jobs = [
        listing(last, "resources/templates/list"),
        read("one route", LINEAR, f"api://{last}7", f"{last}7"),
        miss("api:///odrers1/7"),
    ]
    return [with_config(job, config) for job in jobs]


def mounted_resources(folder: Path, count: int) -> list[Job]:
    """The mounted server is another Resourcery, whose cost is not counted."""
    declared = (
        f"[[resources]]\nuri = 'note://{n}'\ntext = 'Tea'\ndescription = 'order{n}x'\n"
        for n in range(count)
    )
    (folder / "mounted").mkdir()
    (folder / "mounted/resourcery.toml").write_text(f"{LIST_ALL}\n{''.join(declared)}")

    @contextmanager
    def config(server: Server, folder: Path) -> Iterator[str]:
        with serve_http(server, folder / "mounted") as mounted:
            yield f"[sources.up]\nkind = 'mcp'\nurl = '{mounted.url}'\n{LIST_ALL}"

    last = f"up:///note/{count - 1}"
    jobs = [
        listing(last),
        read("all parts of its table", LINEAR, "up:///", last),
        read("one resource", LINEAR, last, "Tea"),
        miss("up:///ntoe/1"),
        search("ranked", f"order{count - 1}x", last),
    ]
    return [with_config(job, config) for job in jobs]
