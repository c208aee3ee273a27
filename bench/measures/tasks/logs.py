"""Questions about logs, against the reference filesystem server."""

import re
from pathlib import Path

from bench.measures.tasks.task import (
    Script,
    Task,
    commonest,
    json_rows,
    lucky_tail,
    matches,
    read,
    read_text_file,
)
from bench.servers import Servers

ACCESS, POSTGRES, REDIS = "logs/nginx-access.log", "logs/postgresql.log", "logs/redis.log"
CRASHES = matches(r"server process \(PID (\d+)\) was terminated by (.*)")


def tasks(servers: Servers, project: Path) -> list[Task]:
    return [
        Task(
            "End of a log",
            f"What are the last 20 lines of {REDIS}?",
            (project / REDIS).read_text().splitlines()[-20:],
            Script(servers.ours, [read(f"{REDIS}?tail=20")], str.splitlines),
            # Its tail=20 gives 19 lines.
            Script(servers.reference, [read_text_file(REDIS, tail=21)], str.splitlines),
        ),
        Task(
            "Failing path",
            f"Which path in {ACCESS} has the most statuses of 500 and above, and how many?",
            _failing_path((project / ACCESS).read_text()),
            Script(
                servers.ours,
                [
                    read(f"{ACCESS}?limit=1"),
                    read(
                        f"{ACCESS}?columns=path,count()&where=status.ge.500&order=-count()&limit=1"
                    ),
                ],
                json_rows,
            ),
            Script(servers.reference, [read_text_file(ACCESS)], _failing_path),
        ),
        Task(
            "Cause of a crash",
            f"By {POSTGRES}, which process caused the crash, and how did it end?",
            CRASHES((project / POSTGRES).read_text()),
            Script(
                servers.ours,
                [read(f"{POSTGRES}?grep=(?i)crash|kill|signal|panic", "kill signal panic")],
                CRASHES,
            ),
            Script(
                servers.reference,
                [lucky_tail(project, POSTGRES, "was terminated by")],
                CRASHES,
            ),
        ),
    ]


def _failing_path(log: str) -> object:
    return commonest(re.findall(r'"[A-Z]+ (\S+) HTTP/[\d.]+" 5\d\d ', log), 1)
