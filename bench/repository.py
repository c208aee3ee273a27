"""Creates git repositories quickly, with `git fast-import`."""

import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path


def write_repository(folder: Path, commits: Iterable[Mapping[str, str]]) -> None:
    """A bare repository. Commit N has the message `Change N`, and writes these files of ASCII."""
    subprocess.run(["git", "init", "--quiet", "--bare", "-b", "main", folder], check=True)
    script = []
    for number, files in enumerate(commits):
        committer = f"Author {number % 50} <author@example.com> {10**9 + number} +0000"
        script.append(f"commit refs/heads/main\ncommitter {committer}\n{_data(f'Change {number}')}")
        script += (f"M 644 inline {name}\n{_data(text)}" for name, text in files.items())
    subprocess.run(
        ["git", "fast-import", "--quiet"], cwd=folder, input="".join(script), text=True, check=True
    )


def _data(text: str) -> str:
    return f"data {len(text)}\n{text}\n"
