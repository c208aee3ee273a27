"""Writes zip files, tar files, mail and workbooks, with the standard library alone."""

import base64
import io
import tarfile
from collections.abc import Iterable, Mapping
from zipfile import ZIP_DEFLATED, ZipFile

OFFICE = "http://schemas.openxmlformats.org"
SHEET_NAMESPACE = f'xmlns="{OFFICE}/spreadsheetml/2006/main"'
RELATION = f"{OFFICE}/officeDocument/2006/relationships"

Members = Mapping[str, str | bytes]


def zip_file(members: Members, claimed_sizes: Mapping[str, int] | None = None) -> bytes:
    """`claimed_sizes` go into the directory, for members that would be too large to make."""
    output = io.BytesIO()
    with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
        for name, size in (claimed_sizes or {}).items():
            archive.getinfo(name).file_size = size
    return output.getvalue()


def tar_file(members: Mapping[str, bytes]) -> bytes:
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w") as archive:
        for name, content in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(content)
            archive.addfile(header, io.BytesIO(content))
    return output.getvalue()


def mail(subject: str, text: str, attachments: Mapping[str, bytes] | None = None) -> str:
    parts = [f"Content-Type: text/plain\n\n{text}\n"]
    parts += [
        f'Content-Disposition: attachment; filename="{name}"\n'
        f"Content-Transfer-Encoding: base64\n\n{base64.encodebytes(content).decode()}"
        for name, content in (attachments or {}).items()
    ]
    body = "".join(f"--part\n{part}" for part in parts)
    return (
        f"From: ada@example.com\nTo: bob@example.com\nSubject: {subject}\n"
        f"Content-Type: multipart/mixed; boundary=part\n\n{body}--part--\n"
    )


def mailbox(messages: Iterable[str]) -> str:
    return "".join(f"From ada@example.com Mon Jan 15 09:30:00 2024\n{one}\n" for one in messages)


def sheet(rows: Iterable[Iterable[str | int]], after_rows: str = "") -> str:
    def cell(value: str | int) -> str:
        if isinstance(value, int):
            return f"<c><v>{value}</v></c>"
        return f'<c t="inlineStr"><is><t>{value}</t></is></c>'

    data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
    return f"<worksheet {SHEET_NAMESPACE}><sheetData>{data}</sheetData>{after_rows}</worksheet>"


def workbook(sheets: list[str]) -> dict[str, str]:
    """The members of an .xlsx file. Its sheets are named `S0`, `S1` and so on."""
    numbers = range(len(sheets))
    index = "".join(f'<sheet name="S{n}" sheetId="{n + 1}" r:id="r{n}"/>' for n in numbers)
    related = [("worksheet", f"sheet{n}.xml") for n in numbers]
    related += [("styles", "styles.xml"), ("sharedStrings", "sharedStrings.xml")]
    return {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": relationships([("officeDocument", "xl/workbook.xml")]),
        "xl/workbook.xml": (
            f'<workbook {SHEET_NAMESPACE} xmlns:r="{RELATION}"><sheets>{index}</sheets></workbook>'
        ),
        "xl/_rels/workbook.xml.rels": relationships(related),
        "xl/styles.xml": f"<styleSheet {SHEET_NAMESPACE}/>",
        "xl/sharedStrings.xml": f"<sst {SHEET_NAMESPACE}/>",
        **{f"xl/sheet{n}.xml": sheets[n] for n in numbers},
    }


def relationships(targets: list[tuple[str, str]]) -> str:
    """Each target comes after its type."""
    lines = "".join(
        f'<Relationship Id="r{n}" Type="{RELATION}/{kind}" Target="{target}"/>'
        for n, (kind, target) in enumerate(targets)
    )
    return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{lines}</Relationships>'
