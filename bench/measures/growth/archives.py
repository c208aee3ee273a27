"""Creates archives and mail with a given number of members, and the jobs for each."""

import gzip
from pathlib import Path

from bench.measures.growth.files import serve_files
from bench.measures.growth.job import LINEAR, Job, read, search
from bench.packed import mail, mailbox, tar_file, zip_file


def members(folder: Path, count: int) -> list[Job]:
    served, last = serve_files(folder), f"notes/{count - 1:06}.txt"
    files = {f"notes/{n:06}.txt": b"Order %d was sent.\n" % n for n in range(count)}
    files[last] = b"needle\n"
    (served / "a.zip").write_bytes(zip_file(files))
    (served / "a.tar.gz").write_bytes(gzip.compress(tar_file(files)))
    return [
        read("a member of a zip", LINEAR, f"files:///a.zip/{last}", "needle"),
        read("a member of a tar", LINEAR, f"files:///a.tar.gz/{last}", "needle"),
        read("all parts of a folder", LINEAR, "files:///a.zip/notes", last),
        read("the whole tree", LINEAR, "files:///a.zip?as=tree&depth=128", Path(last).name),
        search("literal", "needle", f"a.tar.gz/{last}"),
        search("ranked", "needle", f"a.zip/{last}"),
    ]


def messages(folder: Path, count: int) -> list[Job]:
    letters = [mail(f"Order {number}", "It was packed and sent.") for number in range(count - 1)]
    (serve_files(folder) / "a.mbox").write_text(mailbox([*letters, mail("Last", "needle")]))
    return [
        read("the subjects", LINEAR, "files:///a.mbox?as=outline", "Last"),
        read("all as text", LINEAR, "files:///a.mbox?as=text", "needle"),
        read("the last message", LINEAR, f"files:///a.mbox/{count}.eml?as=text", "needle"),
        search("literal", "needle", "a.mbox"),
    ]


def attachments(folder: Path, count: int) -> list[Job]:
    files = {f"{number}.txt": b"The order was sent.\n" * 50 for number in range(count)}
    (serve_files(folder) / "a.eml").write_text(
        mail("Orders", "Hello", files | {"z.txt": b"needle"})
    )
    return [
        read("the message", LINEAR, "files:///a.eml?as=text", "z.txt"),
        read("the last attachment", LINEAR, "files:///a.eml/z.txt", "needle"),
        search("literal", "needle", "a.eml/z.txt"),
    ]
