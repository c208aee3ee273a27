"""Creates logs and git histories of a given length, and the jobs for each."""

from datetime import datetime, timedelta
from pathlib import Path

from bench.fixtures import write_config
from bench.measures.growth.job import CONSTANT, LINEAR, Job, read, search
from bench.repository import write_repository

STREAMS = "timezone = 'UTC'\nstreams = { app = 'app.log', web = 'web.log' }"
MESSAGES = ["INFO sent order={}", "WARN slow query took {} ms", "ERROR lost parcel {}\n  at send()"]
ENTRIES_IN_FILE = 500


def log_entries(folder: Path, count: int) -> list[Job]:
    write_config(folder, "logs", STREAMS)
    for name in ["app.log", "web.log"]:
        (folder / name).write_text(_entries(range(count)))
    return [
        read("`tail`", CONSTANT, "logs:///app?tail=10", str(count - 1)),
        read("`tail` of two streams", CONSTANT, "logs:///*?tail=10", str(count - 1)),
        *_whole_log_jobs(count),
        read("all parts of two streams", LINEAR, "logs:///*", str(count - 1)),
        read("all parts as a table", LINEAR, "logs:///app?as=csv", str(count - 1)),
        read("statistics", LINEAR, "logs:///app?as=stats", str(count)),
        read("`extract`", LINEAR, "logs:///app?extract=took (?<ms>[0-9]*)&columns=max(ms)", "max"),
    ]


def log_files(folder: Path, count: int) -> list[Job]:
    write_config(folder, "logs", STREAMS)
    for age in range(count):
        first = (count - 1 - age) * ENTRIES_IN_FILE
        file = folder / (f"app.log.{age}" if age else "app.log")
        file.write_text(_entries(range(first, first + ENTRIES_IN_FILE)))
    return _whole_log_jobs(count * ENTRIES_IN_FILE)


def commits(folder: Path, count: int) -> list[Job]:
    write_config(folder, "git", "path = 'repository'\nsearch = true")
    history = ({f"{number % 20}.txt": f"retries = {number}\n"} for number in range(count))
    write_repository(folder / "repository", history)
    first = '"Change 0"'
    return [
        read("the last ten", CONSTANT, "git:///commits", f"Change {count - 1}"),
        read("all parts", LINEAR, "git:///commits?limit=10000", first),
        read("`message`", LINEAR, "git:///commits?message=^change 0", first),
        read("`changed`", LINEAR, "git:///commits?changed=^retries . 0", first),
        read("`follow`", LINEAR, "git:///commits?path=0.txt&follow=true&limit=10000", first),
        read("a count by author", LINEAR, "git:///commits?columns=author,count()", "Author 49"),
        search("ranked", "change&in=git", "git:///commits/"),
    ]


def _whole_log_jobs(entries: int) -> list[Job]:
    return [
        read("all parts", LINEAR, "logs:///app", str(entries - 1)),
        read("all parts of `level`", LINEAR, "logs:///app?level=warn", "lost parcel"),
        read("patterns", LINEAR, "logs:///app?as=patterns", "sent order=<*>"),
        read("a count by hour", LINEAR, "logs:///app?columns=hour(time),count()", "3600"),
    ]


def _entries(numbers: range) -> str:
    start = datetime(2024, 1, 15)
    return "".join(
        f"{(start + timedelta(seconds=n)).isoformat()}Z {MESSAGES[n % 3].format(n)}\n"
        for n in numbers
    )
