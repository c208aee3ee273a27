"""Limits on outlines and maps of source code, and on the search for a symbol."""

from bench.fixtures import MIB
from bench.measures.limits.case import (
    LONG_WORK_SECONDS,
    Attempt,
    Case,
    Content,
    many_files,
    numbered,
    read_attempt,
    repeated,
    view_attempt,
)

# One message stands for all the limits on the parser's work.
TOO_COMPLEX = "too dense"


def outline(name: str, content: Content) -> Attempt:
    return view_attempt(name, "as=outline", content)


INDENTED = "".join(f"{' ' * level}if a:\n" for level in range(301)) + " " * 301 + "pass\n"

CASES = [
    Case("A source file", "4 MiB", outline("a.py", repeated("\n", 4 * MIB + 1))),
    Case(
        "Steps of the parser",
        TOO_COMPLEX,
        outline("a.js", repeated("a+a;\n", 800_000)),
        wait=LONG_WORK_SECONDS,
    ),
    Case(
        "Definitions",
        TOO_COMPLEX,
        outline("a.rs", repeated("mod a;\n", 100_001)),
        wait=LONG_WORK_SECONDS,
    ),
    Case("Nested definitions", TOO_COMPLEX, outline("a.rs", "mod a {\n" * 102 + "}\n" * 102)),
    Case("Open brackets", TOO_COMPLEX, outline("a.js", "[\n" * 2001 + "]\n" * 2001)),
    Case("Open `<`", TOO_COMPLEX, outline("a.cpp", "a<\n" * 501 + "int" + ">\n" * 501 + "b;\n")),
    Case("Indentations in Python", TOO_COMPLEX, outline("a.py", INDENTED)),
    Case(
        "Files of a map",
        "15,000",
        view_attempt("src", "as=map", many_files(15_001, "m#.py", "def f#(): pass\n")),
        wait=LONG_WORK_SECONDS,
    ),
    Case(
        "A file in a map",
        "1 MiB",
        read_attempt(
            "files:///?as=map", {"a.py": repeated("a = 1\n", MIB // 6 + 1), "b.py": "b = 1\n"}
        ),
    ),
    Case("The largest `size` of a map", "1 MiB", read_attempt(f"files:///?as=map&size={MIB + 1}")),
    Case("The smallest `size` of a map", "256", read_attempt("files:///?as=map&size=255")),
    Case(
        "Uses of a symbol",
        "20,000",
        read_attempt("search:///?q=brew&mode=symbol", {"a.py": numbered("brew(#)\n", 20_001)}),
    ),
]
