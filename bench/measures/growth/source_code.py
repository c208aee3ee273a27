"""Creates source files and Agent Skills, and the jobs for each."""

from pathlib import Path

from bench.fixtures import write_config
from bench.measures.growth.files import serve_files
from bench.measures.growth.job import CONSTANT, LINEAR, Job, listing, read, search

FUNCTIONS = {
    "py": 'def step_{0}(order):\n    """Does step {0}."""\n    return send(order) + {0}\n\n\n',
    "rs": "/// Does step {0}.\nfn step_{0}(order: u32) -> u32 {{\n    send(order) + {0}\n}}\n\n",
    "c": "/* Does step {0}. */\nint step_{0}(int order) {{\n  return send(order) + {0};\n}}\n\n",
}
IN_MODULE = 5


def definitions(folder: Path, count: int) -> list[Job]:
    served, last = serve_files(folder), f"step_{count - 1}"
    for ending, function in FUNCTIONS.items():
        (served / f"a.{ending}").write_text("".join(map(function.format, range(count))))
    return [
        *(
            read(f"the outline of `a.{ending}`", LINEAR, f"files:///a.{ending}?as=outline", last)
            for ending in FUNCTIONS
        ),
        read("one definition", LINEAR, f"files:///a.py?section={last}", last),
        search("symbol", "send", "a.c"),
        search("ranked", last, "a.py"),
    ]


def modules(folder: Path, count: int) -> list[Job]:
    served = serve_files(folder)
    for number in range(count):
        package = served / f"package{number // 30}"
        package.mkdir(exist_ok=True)
        own = range(number * IN_MODULE, (number + 1) * IN_MODULE)
        imported = f"from module{number // 2} import step_{number // 2 * IN_MODULE}\n"
        (package / f"module{number}.py").write_text(
            imported + "".join(map(FUNCTIONS["py"].format, own))
        )
    return [
        read("a map", LINEAR, "files:///?as=map", "package0"),
        read("the largest map", LINEAR, "files:///?as=map&size=1MiB", f"module{count - 1}.py"),
        search("symbol", "step_0", "module0.py"),
    ]


def skills(folder: Path, count: int) -> list[Job]:
    write_config(folder, "skills", "path = 'served'\n[limits]\nlisted = 'all'")
    for number in range(count):
        skill = folder / f"served/s{number:04}"
        skill.mkdir(parents=True)
        (skill / "SKILL.md").write_text(
            f"---\nname: {skill.name}\ndescription: Tea {number}.\n---\n"
        )
        (skill / "notes.md").write_text("Boil the water.\n")
    last = f"Tea {count - 1}."
    return [
        listing(last, "skills/list"),
        listing(last),
        read("one file", CONSTANT, "skills:///s0000/notes.md", "Boil"),
    ]
