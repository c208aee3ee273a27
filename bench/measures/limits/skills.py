"""Limits on Agent Skills."""

from bench.client import Client
from bench.fixtures import KIB, MIB
from bench.measures.limits.case import (
    Attempt,
    Case,
    Files,
    command_attempt,
    many_files,
    observed,
    read_attempt,
    sparse,
)

SKILLS = "[sources.skill]\nkind = 'skills'\npath = 'skills'\n"
SKILL = "---\nname: s#\ndescription: Makes tea.\n---\n"
FIRST = {"skills/s0/SKILL.md": SKILL.replace("#", "0")}


def check(files: Files) -> Attempt:
    """`skills/list` only says that a skill is left out. `check` says why."""
    return command_attempt(["check"], SKILLS, {**FIRST, **files})


def count_first_page(client: Client) -> str:
    pages = client.list_pages("skills/list")
    return f"{len(pages[0]['skills'])} skills, in {len(pages)} pages"


LONG_FRONT_MATTER = f"---\nname: s0\ndescription: Makes tea.\nlicense: {'x' * 64 * KIB}\n---\n"
LARGE: Files = {**FIRST, "skills/s0/a.bin": sparse(16 * MIB + 1)}

CASES = [
    Case("Files of a skill", "512", check({"skills/s0/notes": many_files(512)})),
    Case("Size of a skill", "16 MiB", check(LARGE)),
    Case("Front matter", "64 KiB", check({"skills/s0/SKILL.md": LONG_FRONT_MATTER})),
    Case("A file of a skill", "`blob`", read_attempt("skill:///s0/a.bin", LARGE, SKILLS)),
    Case(
        "A page of `skills/list`",
        "100 skills, in 2 pages",
        observed(count_first_page, {"skills": many_files(101, "s#/SKILL.md", SKILL)}, SKILLS),
    ),
]
