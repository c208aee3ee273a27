"""Builds this platform's wheel. Arguments go to `maturin build`."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LICENCE_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, encoding="utf-8")


def third_party_licences() -> str:
    """Each crate that is linked into the binary, then each distinct licence text once."""
    tree = cargo("tree", "--package=resourcery", "--edges=normal,no-proc-macro", "--prefix=none")
    linked = {" ".join(line.split()[:2]) for line in tree.splitlines()}
    crates = ["Resourcery contains these crates. Their source is on crates.io.\n"]
    users: dict[str, list[str]] = defaultdict(list)
    for crate in json.loads(cargo("metadata", "--format-version=1"))["packages"]:
        name = f"{crate['name']} v{crate['version']}"
        if name not in linked or not crate["source"]:
            continue
        crates.append(f"{name}: {crate['license']}")
        # At any depth, for the C libraries that some crates carry.
        for file in sorted(Path(crate["manifest_path"]).parent.rglob("*")):
            if LICENCE_FILE.match(file.name) and file.is_file() and file.suffix != ".rs":
                users[file.read_text("utf-8", "replace").strip()].append(name)
    texts = (f"\n{'=' * 80}\n{', '.join(names)}\n\n{text}" for text, names in users.items())
    return "\n".join([*crates, *texts, ""])


def main() -> int:
    (ROOT / "THIRD-PARTY-LICENSES").write_text(third_party_licences(), "utf-8")
    # Zig links against glibc 2.17, and maturin fails if a newer symbol is used.
    linux = ["--zig", "--compatibility=manylinux2014", "--auditwheel=check"]
    flags = linux if sys.platform == "linux" else []
    return subprocess.call(["maturin", "build", *flags, *sys.argv[1:]], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main())
