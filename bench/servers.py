"""The servers under test: how each one starts, and how it is asked for a file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bench.fixtures import SAMPLE

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / "target/tools"
TASK_PEERS = TOOLS / "tasks/bin"

Json = dict[str, Any]
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Read:
    """A request that reads text. `content_key` names the list of content in its result."""

    method: str
    params: Json
    content_key: str


def read_uri(uri: str) -> Read:
    return Read("resources/read", {"uri": uri}, "contents")


def read_as_resource(file: Path) -> Read:
    return read_uri(file.as_uri())


def read_with_tool(file: Path) -> Read:
    """For the two file servers that offer no resources."""
    params = {"name": "read_text_file", "arguments": {"path": str(file)}}
    return Read("tools/call", params, "content")


@dataclass(frozen=True, eq=False)
class Server:
    name: str
    command: Callable[[Path], Command]  # takes the folder to serve
    version_command: Command
    read: Callable[[Path], Read]
    environment: Mapping[str, str] = field(default_factory=dict)
    pipes: bool = False  # use pipes for stdio, instead of socket pairs


def with_config_file(server: Server) -> Server:
    """Makes Resourcery serve the folder's `resourcery.toml` instead of the folder itself."""
    return replace(server, command=lambda folder: server.command(folder)[:-1])


def with_arguments(server: Server, *arguments: str) -> Server:
    return replace(server, command=lambda folder: [*server.command(folder), *arguments])


def with_cache_folder(server: Server, folder: Path) -> Server:
    """Makes Resourcery keep its search index in `folder` instead of the user's cache."""
    return replace(server, environment={**server.environment, "XDG_CACHE_HOME": str(folder)})


@dataclass(frozen=True)
class Servers:
    ours: Server
    earlier: Server
    floor: Server
    reference: Server
    fastmcp: Server
    rust: Server
    dbhub: Server  # the caller appends the database URL to its command
    git: Server
    markitdown: Server

    @property
    def peers(self) -> list[Server]:
        return [self.reference, self.fastmcp, self.rust]

    @property
    def all(self) -> list[Server]:
        return [self.ours, *self.peers]


def locate_servers(binary: Path) -> Servers:
    """Resourcery at `binary`, and the other servers where scripts/bench installs them."""
    package = ROOT / "bench/node_modules/@modelcontextprotocol/server-filesystem"
    node_version = "`${require(process.argv[1]).version} on Node ${process.versions.node}`"
    python = TOOLS / "fastmcp/bin/python"
    dbhub = ROOT / "bench/node_modules/@bytebase/dbhub"
    rust = TOOLS / "rust-mcp-filesystem/bin/rust-mcp-filesystem"
    earlier = TOOLS / "earlier/bin/resourcery"
    return Servers(
        ours=Server(
            name="resourcery",
            command=lambda folder: [binary, "serve", folder],
            version_command=[binary, "--version"],
            read=read_as_resource,
        ),
        earlier=Server(
            name="commit 9282384",
            command=lambda folder: [earlier, "serve", folder],
            version_command=[earlier, "--version"],
            read=read_as_resource,
        ),
        floor=Server(
            name="the floor",
            command=lambda folder: [TOOLS / "floor", folder / SAMPLE],
            version_command=["rustc", "--version"],
            read=read_as_resource,
        ),
        reference=Server(
            name="server-filesystem (reference)",
            command=lambda folder: ["node", package / "dist/index.js", folder],
            version_command=["node", "--print", node_version, package / "package.json"],
            read=read_with_tool,
        ),
        fastmcp=Server(
            name="FastMCP",
            command=lambda folder: [python, ROOT / "bench/fastmcp_server.py", folder / SAMPLE],
            version_command=_python_version(python, "fastmcp"),
            read=read_as_resource,
            # Turn off what serving a file does not need. The update check uses the network.
            environment={
                "FASTMCP_CHECK_FOR_UPDATES": "off",
                "FASTMCP_SHOW_SERVER_BANNER": "false",
                "FASTMCP_TELEMETRY_MODE": "off",
            },
        ),
        rust=Server(
            name="rust-mcp-filesystem",
            command=lambda folder: [rust, folder],
            version_command=[rust, "--version"],
            read=read_with_tool,
        ),
        dbhub=Server(
            name="DBHub",
            command=lambda _: ["node", dbhub / "dist/index.js", "--transport", "stdio", "--dsn"],
            version_command=["node", "--print", node_version, dbhub / "package.json"],
            read=read_with_tool,
        ),
        git=Server(
            name="mcp-server-git",
            command=lambda folder: [TASK_PEERS / "mcp-server-git", "--repository", folder],
            version_command=_python_version(TASK_PEERS / "python", "mcp-server-git"),
            read=read_with_tool,
        ),
        markitdown=Server(
            name="markitdown-mcp",
            command=lambda _: [TASK_PEERS / "markitdown-mcp"],
            version_command=_python_version(TASK_PEERS / "python", "markitdown-mcp"),
            read=read_with_tool,
        ),
    )


def _python_version(python: Path, package: str) -> Command:
    script = (
        "from importlib.metadata import version; from platform import python_version;"
        f"print(version('{package}'), 'on Python', python_version())"
    )
    return [python, "-c", script]
