"""Questions about files, against the reference filesystem server."""

import re
import tomllib
from pathlib import Path

from bench.measures.tasks.project import csv_rows, git
from bench.measures.tasks.task import (
    Call,
    Script,
    Task,
    commonest,
    json_rows,
    lucky_head,
    lucky_tail,
    matches,
    read,
    read_text_file,
)
from bench.servers import Servers

AIRPORTS = "data/airports.csv"
CALLER = "crates/core/src/caller.rs"
TOKIO = 'name = "tokio"'
TOKIO_VERSIONS = matches(f'{TOKIO}\n.*version = "(.*)"')


def tasks(servers: Servers, project: Path) -> list[Task]:
    def find(pattern: str) -> Call:
        return Call("search_files", {"path": ".", "pattern": pattern})

    locked = tomllib.loads((project / "Cargo.lock").read_text())["package"]
    return [
        Task(
            "Small file",
            "What is in rustfmt.toml?",
            (project / "rustfmt.toml").read_text(),
            Script(servers.ours, [read("rustfmt.toml")], str),
            Script(servers.reference, [read_text_file("rustfmt.toml")], str),
        ),
        Task(
            "Files by name",
            "Where are all the Cargo.toml files?",
            sorted(git(project, "ls-files", "*Cargo.toml").split()),
            Script(
                servers.ours,
                [Call("list", {"uri": "**/Cargo.toml"})],
                lambda reply: sorted(re.findall(r"project:///(\S+)", reply)),
            ),
            Script(
                servers.reference,
                [find("**/Cargo.toml")],
                lambda reply: sorted(reply.replace(f"{project}/", "").splitlines()),
            ),
        ),
        Task(
            "Locked version",
            "Which version of tokio is in Cargo.lock?",
            [package["version"] for package in locked if package["name"] == "tokio"],
            Script(servers.ours, [read('Cargo.lock?grep="tokio"$&context=1')], TOKIO_VERSIONS),
            Script(servers.reference, [lucky_tail(project, "Cargo.lock", TOKIO)], TOKIO_VERSIONS),
        ),
        Task(
            "Definition",
            "Which fields does the struct Caller of the core crate have?",
            _fields((project / CALLER).read_text()),
            Script(
                servers.ours,
                [
                    Call("search", {"query": "Caller", "mode": "symbol"}),
                    read(f"project:///{CALLER}?lines=14-25"),
                ],
                _fields,
            ),
            Script(
                servers.reference,
                [find("**/*caller*"), lucky_head(project, CALLER, "pub expires")],
                _fields,
            ),
        ),
        Task(
            "CSV count",
            f"Which 3 time zones have the most airports in {AIRPORTS}, and how many?",
            _time_zones((project / AIRPORTS).read_text()),
            Script(
                servers.ours,
                [
                    read(f"{AIRPORTS}?limit=1"),
                    read(f"{AIRPORTS}?columns=tzone,count()&order=-count()&limit=3"),
                ],
                json_rows,
            ),
            Script(servers.reference, [read_text_file(AIRPORTS)], _time_zones),
        ),
    ]


def _fields(code: str) -> list[str]:
    body = code.partition("pub struct Caller {")[2].partition("}")[0]
    return re.findall(r"pub (\w+: .*),", body)


def _time_zones(airports: str) -> object:
    return commonest((row["tzone"] for row in csv_rows(airports)), 3)
