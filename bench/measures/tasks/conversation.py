"""Plays a script against a server, and counts what a model would write and read."""

import json
import re
from dataclasses import dataclass

from bench.client import Client
from bench.measures.tasks.task import Call, Script, Task
from bench.process import ServerError

# What a model knows without being told: SQL, and SQLite's catalogue.
KNOWN_WORDS = """
    select from where join using group by order desc limit in count avg group_concat
    sqlite_master pragma_table_info name type table sql
"""
# A first search says this if indexing takes long. Each try counts as a call.
ASK_AGAIN = "Search again soon"
MOST_TRIES = 10


@dataclass(frozen=True)
class Outcome:
    calls: int
    bytes: int
    seconds: float
    is_right: bool


def definitions(client: Client) -> str:
    """What a host shows a model of a server. Output schemas and annotations are for the host."""
    tools = [
        {key: tool[key] for key in ["name", "description", "inputSchema"]}
        for tool in client.request("tools/list", {}).result["tools"]
    ]
    return client.instructions + _compact(tools)


def play(client: Client, task: Task, script: Script, given: str) -> Outcome:
    """`given` is all that the model has been told before the question."""
    transcript, reply, calls, seconds = "", "", 0, 0.0
    for call in script.calls:
        if unknown := unknown_words(call, f"{given} {task.question} {transcript}"):
            raise ServerError(client.name, f"cannot be asked {call}: nothing gave {unknown}")
        for _ in range(MOST_TRIES):
            reply, taken = _send(client, call)
            transcript += call.tool + _compact(call.arguments) + reply
            calls, seconds = calls + 1, seconds + taken
            if ASK_AGAIN not in reply:
                break
    return Outcome(calls, len(transcript.encode()), seconds, is_right(task, script, reply))


def is_right(task: Task, script: Script, reply: str) -> bool:
    try:
        return bool(task.expected) and script.answer(reply) == task.expected
    except (ValueError, LookupError):  # the reply does not even have the answer's form
        return False


def unknown_words(call: Call, told: str) -> set[str]:
    """Catches a script that knows a column, a path or a line number from nowhere."""
    texts = (value for value in call.arguments.values() if isinstance(value, str))
    return _words(" ".join(texts)) - _words(f"{told} {KNOWN_WORDS} {call.guesses}")


def _send(client: Client, call: Call) -> tuple[str, float]:
    reply = client.request("tools/call", {"name": call.tool, "arguments": call.arguments})
    # `structuredContent` repeats the text, and is not counted.
    text = "\n".join(item["text"] for item in reply.result["content"])
    if reply.result.get("isError"):
        raise ServerError(client.name, f"refused {call}: {text:.500}")
    return text, reply.seconds


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{2,}", text.lower()))


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
