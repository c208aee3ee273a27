"""Twenty everyday questions: the calls, bytes and time that each takes, against the best peer."""

import shutil
import subprocess
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from bench.client import connect
from bench.measures.tasks import database, documents, files, logs, repository
from bench.measures.tasks.conversation import Outcome, definitions, play
from bench.measures.tasks.project import DATABASE, build
from bench.measures.tasks.summary import COLUMNS, Comparison, summarize
from bench.measures.tasks.task import Task
from bench.process import ServerError
from bench.report import Result
from bench.servers import Server, Servers, with_arguments, with_cache_folder, with_config_file

ROUNDS = 5
SUBJECTS = [repository.tasks, database.tasks, files.tasks, logs.tasks, documents.tasks]


def measure(servers: Servers, folder: Path) -> Result:
    project, cache = build(folder), folder / "cache"
    binary = servers.ours.command(project)[0]
    subprocess.run([binary, "init"], cwd=project, capture_output=True, check=True)
    servers = replace(
        servers,
        ours=with_cache_folder(with_config_file(servers.ours), cache),
        dbhub=with_arguments(servers.dbhub, f"sqlite://{project / DATABASE}"),
    )
    tasks = [task for subject in SUBJECTS for task in subject(servers, project)]

    outcomes: dict[tuple[Task, Server], list[Outcome]] = defaultdict(list)
    for _ in range(ROUNDS):
        # New processes and no index, so that no answer comes from a cache.
        shutil.rmtree(cache, ignore_errors=True)
        with ExitStack() as stack:
            used = dict.fromkeys([servers.ours, *(task.peer.server for task in tasks)])
            clients = {server: stack.enter_context(connect(server, project)) for server in used}
            defined = {server: definitions(client) for server, client in clients.items()}
            for task in tasks:
                for script in (task.ours, task.peer):
                    # A host tells the model which folder it works in.
                    given = f"{project.as_uri()} {defined[script.server]}"
                    outcome = play(clients[script.server], task, script, given)
                    if script is task.peer and not outcome.is_right:
                        raise ServerError(script.server.name, f"did not answer: {task.question}")
                    outcomes[task, script.server].append(outcome)

    comparisons = [
        Comparison(task, *(_typical(outcomes[task, s.server]) for s in (task.ours, task.peer)))
        for task in tasks
    ]
    sizes = {server: len(text.encode()) for server, text in defined.items()}
    rows, targets = summarize(comparisons, sizes.pop(servers.ours), sizes)
    return Result(
        title="Tasks",
        method=(
            "The calls are scripted, not a model's. Bytes are the tools' names, arguments and "
            "text, with each server's definitions and instructions counted once. Where a peer "
            "gives the data and not the answer, Python does its counting at no cost. Times are "
            f"the median of {ROUNDS} rounds, each with new processes and no index, and leave out "
            "the start. Calls are ours : the peer's."
        ),
        columns=COLUMNS,
        rows=rows,
        targets=targets,
    )


def _typical(rounds: list[Outcome]) -> Outcome:
    """The round with the median time, which is wrong if any round was."""
    middle = sorted(rounds, key=lambda each: each.seconds)[len(rounds) // 2]
    return replace(middle, is_right=all(each.is_right for each in rounds))
