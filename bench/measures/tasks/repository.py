"""Questions about history, against the reference git server. The git program has the answers."""

import re
from pathlib import Path

from bench.measures.tasks.project import git
from bench.measures.tasks.task import Call, Script, Task, matches, read
from bench.servers import Servers

PATCH_LINES = matches(r"^[+-].*")


def tasks(servers: Servers, project: Path) -> list[Task]:
    def ask_git(tool: str, **arguments: object) -> list[Call]:
        return [Call(tool, {"repo_path": ".", **arguments})]

    return [
        Task(
            "Last commits",
            "What are the subjects of the last 5 commits?",
            git(project, "log", "-5", "--format=%s").splitlines(),
            Script(servers.ours, [read("git:///commits?limit=5")], matches('"subject":"(.*?)"')),
            Script(servers.git, ask_git("git_log", max_count=5), matches("^Message: (.*)")),
        ),
        Task(
            "One commit",
            "What did commit d69aac1 change?",
            PATCH_LINES(git(project, "show", "d69aac1")),
            Script(servers.ours, [read("git:///commits/d69aac1")], PATCH_LINES),
            Script(servers.git, ask_git("git_show", revision="d69aac1"), PATCH_LINES),
        ),
        Task(
            "Search of history",
            "Which commits mention xls?",
            git(project, "log", "-i", "--grep=xls", "--format=%H").split(),
            Script(
                servers.ours,
                [read("git:///commits?message=xls")],
                matches(r'"hash":"(\w+)"'),
            ),
            Script(servers.git, ask_git("git_log", max_count=1000), _mentioning_xls),
        ),
        Task(
            "Uncommitted edits",
            "What have I edited and not yet staged?",
            PATCH_LINES(git(project, "diff")),
            Script(servers.ours, [read("git:///diff")], PATCH_LINES),
            Script(servers.git, ask_git("git_diff_unstaged"), PATCH_LINES),
        ),
    ]


def _mentioning_xls(log: str) -> list[str]:
    commits = re.split("^Commit: ", log, flags=re.MULTILINE)
    return [commit.split()[0] for commit in commits if "xls" in commit.lower()]
