"""The content served during the soak. It changes in ways that keep every answer checkable."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from random import Random
from time import monotonic

from bench.fixtures import write_empty_files
from bench.http_client import Messages
from bench.measures.soak.formats import FORMATS
from bench.measures.soak.postgres import Postgres
from bench.pdf import pdf
from bench.repository import write_repository

NOTES, DOCUMENTS, TEMPORARY_FOLDERS = 40, 4, 20
COMMITS, WIDE_FILES = 200, 1000
CONFIG = """
[sources.files]
kind = "files"
path = "served"

[sources.db]
kind = "sql"
url = "{url}"
poll = "1s"
description = "Orders, as of config {version}"

[sources.logs]
kind = "logs"
streams = {{ orders = "orders.log" }}

[sources.git]
kind = "git"
path = "repository"

[sources.skill]
kind = "skills"
path = "served/skills"

[sources.site]
kind = "site"
url = "{site}/"
refresh = "{refresh}"

[sources.up]
kind = "mcp"
url = "{mounted}"

[[resources]]
uri = "config://version"
text = "{version}"
"""


def note_text(number: int, version: int) -> str:
    return f"A steady note about topic{number}x.\n" + f"Version {version:06}.\n" * 50


def log_line(number: int) -> str:
    return f"{number:031}\n"  # 32 bytes never span two pages, so no read sees half a line


class VersionedFile:
    """A file that is saved by rename. A read must return a version that existed during it."""

    def __init__(self, file: Path, draft: Path, content: Callable[[int], bytes]) -> None:
        self.name = file.name
        self.begun = self.saved = 0
        self._file, self._draft, self._content = file, draft, content
        self.save()

    def save(self) -> None:
        self.begun += 1
        self._draft.write_bytes(self._content(self.begun))
        self._draft.replace(self._file)
        self.saved = self.begun


class Fixture:
    def __init__(self, folder: Path, database: Postgres, site: str, mounted: str) -> None:
        self.database = database
        self.served, self._drafts = folder / "served", folder / "drafts"
        self._drafts.mkdir()
        self.notes = [self._note(f"note{number}.txt", number) for number in range(NOTES)]
        self.documents = [self._document(number) for number in range(DOCUMENTS)]
        (self.served / "skills/tea").mkdir(parents=True)
        self.formats = {name: self._versioned(name, content) for name, content in FORMATS.items()}
        self._orders = folder / "orders.log"
        self.orders = 0
        self._log_order()
        write_repository(
            folder / "repository", ({"a.txt": f"retries = {n}\n"} for n in range(COMMITS))
        )
        (self.served / "wide").mkdir()
        write_empty_files(self.served / "wide", WIDE_FILES)
        self.followed = {
            name: self._versioned(name, lambda version: b"%d" % version)
            for name in ["long-lived.txt", "short-lived.txt"]
        }
        self.long_lived_stream: Messages = iter([])  # the stream that outlives every reload
        self.abandoned_sessions = 0
        self.logged = 0
        self._log(5)
        self._refresh = "5s"
        self._folder_numbers = count()
        self._config = VersionedFile(
            folder / "resourcery.toml",
            self._drafts / "resourcery.toml",
            lambda version: CONFIG.format(
                url=database.url, site=site, mounted=mounted, refresh=self._refresh, version=version
            ).encode(),
        )
        self.config_save_times = [monotonic()]  # when each version began to be saved

    def uri(self, name: str) -> str:
        return f"files:///{name}"

    def churn(self, random: Random) -> None:
        """Saves a file, extends the logs, creates one folder and removes another."""
        random.choice([*self.notes, *self.documents, *self.formats.values()]).save()
        self._log(1)
        self._log_order()
        number = next(self._folder_numbers)
        new, old = (self.served / f"passing{n}" for n in (number, number - TEMPORARY_FOLDERS))
        new.mkdir()
        (new / "file.txt").write_text(f"Only passing{number}x.\n")
        if number >= TEMPORARY_FOLDERS:
            (old / "file.txt").unlink()
            old.rmdir()

    def reconfigure(self) -> None:
        self.config_save_times.append(monotonic())
        self._config.save()

    def come_to_rest(self) -> None:
        """Stops the refreshes of the site, which would keep converters running."""
        self._refresh = "1d"
        self.reconfigure()

    def _log(self, lines: int) -> None:
        with (self.served / "app.log").open("a") as log:
            log.write("".join(log_line(self.logged + 1 + n) for n in range(lines)))
        self.logged += lines

    def _log_order(self) -> None:
        with self._orders.open("a") as log:
            log.write(f"2024-01-15T09:30:00Z INFO sent order={self.orders}".ljust(63) + "\n")
        self.orders += 1

    def _note(self, name: str, number: int) -> VersionedFile:
        return self._versioned(name, lambda version: note_text(number, version).encode())

    def _document(self, number: int) -> VersionedFile:
        return self._versioned(
            f"report{number}.pdf", lambda version: pdf([[f"Report {number}, version {version}."]])
        )

    def _versioned(self, name: str, content: Callable[[int], bytes]) -> VersionedFile:
        return VersionedFile(self.served / name, self._drafts / Path(name).name, content)
