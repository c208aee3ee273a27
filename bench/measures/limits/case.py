"""A test case for one limit, and helpers that build the common kinds of case."""

import json
import os
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

from bench.client import Client, connect
from bench.http_client import Endpoint
from bench.process import TIMEOUT_SECONDS, ServerError
from bench.servers import Json, Server
from bench.usage import peak_memory, peak_memory_with_children

# For a limit that only a lot of work reaches, such as reading millions of values.
LONG_WORK_SECONDS = 10
FILES = "[sources.files]\nkind = 'files'\npath = '.'\n"


@dataclass(frozen=True)
class Outcome:
    message: str  # the error or the notices, and never the content
    seconds: float
    memory: int | None


Attempt = Callable[[Server, Path], Outcome]
# Each file's text, or a function that creates the file, so that large files are made lazily.
Content = str | Callable[[Path], object]
Files = Mapping[str, Content]


@dataclass(frozen=True)
class Case:
    limit: str
    expected: str  # text that the answer must contain
    attempt: Attempt
    wait: float = 0  # the seconds that the limit itself allows, or that reaching it may take
    is_capped: bool = True  # false if reaching the limit takes more memory than the cap


def write(folder: Path, config: str, files: Files | None = None) -> None:
    (folder / "resourcery.toml").write_text(config)
    for name, content in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            (folder / name).write_text(content)
        else:
            content(folder / name)


def sparse(size: int, head: bytes = b"") -> Callable[[Path], None]:
    def make(file: Path) -> None:
        with file.open("wb") as output:
            output.write(head)
            output.truncate(size)

    return make


def repeated(piece: str, times: int, head: str = "", end: str = "") -> Callable[[Path], int]:
    return lambda file: file.write_text(head + piece * times + end)


def made(make: Callable[[], str | bytes]) -> Callable[[Path], int]:
    def write_file(file: Path) -> int:
        content = make()
        return file.write_bytes(content.encode() if isinstance(content, str) else content)

    return write_file


def numbered(piece: str, times: int, head: str = "", end: str = "") -> Callable[[Path], int]:
    """Each copy of `piece` has its number in place of `#`."""
    return made(lambda: head + "".join(piece.replace("#", str(n)) for n in range(times)) + end)


def many_files(count: int, name: str = "#.txt", text: str = "text\n") -> Callable[[Path], None]:
    """A folder. Each file has its number in place of the `#` in `name` and `text`."""

    def make(folder: Path) -> None:
        for number in map(str, range(count)):
            file = folder / name.replace("#", number)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text.replace("#", number))

    return make


def command_attempt(arguments: list[str], config: str, files: Files | None = None) -> Attempt:
    """Runs a command in place of `serve`, with the case's folder as the user's home."""

    def attempt(server: Server, folder: Path) -> Outcome:
        write(folder, config, files)
        started = perf_counter()
        try:
            ended = subprocess.run(
                [*server.command(folder)[:-1], *arguments],
                cwd=folder,
                env={**os.environ, **server.environment, "HOME": str(folder)},
                input="",
                capture_output=True,
                text=True,
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise ServerError(server.name, "did not end") from None
        return Outcome(ended.stderr + ended.stdout, perf_counter() - started, None)

    return attempt


def request_attempt(
    method: str, params: Json, files: Files | None = None, config: str = FILES
) -> Attempt:
    def attempt(server: Server, folder: Path) -> Outcome:
        write(folder, config, files)
        with connect(server, folder) as client:
            return ask(client, method, params)

    return attempt


def read_attempt(uri: str, files: Files | None = None, config: str = FILES) -> Attempt:
    return request_attempt("resources/read", {"uri": uri}, files, config)


def view_attempt(name: str, query: str, content: Content) -> Attempt:
    return read_attempt(f"files:///{name}?{query}", {name: content})


def tool_attempt(tool: str, uri: str, files: Files, config: str = FILES) -> Attempt:
    return request_attempt("tools/call", {"name": tool, "arguments": {"uri": uri}}, files, config)


def observed(
    describe: Callable[[Client], str], files: Files | None = None, config: str = FILES
) -> Attempt:
    """For a limit that shows in what an answer has, and not in a message."""

    def attempt(server: Server, folder: Path) -> Outcome:
        write(folder, config, files)
        with connect(server, folder) as client:
            started = perf_counter()
            return Outcome(describe(client), perf_counter() - started, peak_memory(client.pid))

    return attempt


def ask(peer: Client | Endpoint, method: str, params: Json) -> Outcome:
    started = perf_counter()
    reply = peer.attempt(method, params)
    seconds = perf_counter() - started
    return Outcome(_message_of(reply), seconds, peak_memory_with_children(peer.pid))


def _message_of(reply: Json) -> str:
    if "error" in reply:
        return str(reply["error"]["message"])
    result = reply["result"]
    if "completion" in result:
        values, has_more = result["completion"]["values"], result["completion"].get("hasMore")
        return f"{len(values)} values, and hasMore is {json.dumps(has_more)}"
    if "content" in result:  # a tool result, which ends with its notice
        return str(result["content"][-1].get("text", "")[-500:])
    if "contents" not in result:  # a list
        return str(result.get("_meta", {}).get("resourcery/notice", ""))
    items = result["contents"]
    return " ".join(item["text"] for item in items if "resourcery/notice" in item.get("_meta", {}))
