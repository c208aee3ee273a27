"""Writes a simple PDF, so that measures can have a document without a PDF library."""

from collections.abc import Sequence


def pdf(pages: Sequence[Sequence[str]]) -> bytes:
    """Each page is a list of lines, which must be ASCII without brackets or backslashes."""
    texts = (" ".join(f"({line}) Tj T*" for line in lines) for lines in pages)
    return pdf_of_streams([f"BT /F1 11 Tf 14 TL 72 740 Td {text} ET".encode() for text in texts])


def pdf_of_streams(pages: Sequence[bytes], keys: str = "") -> bytes:
    """Each page is its content stream. `keys` go into each stream's dictionary."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for stream in pages:
        objects += [
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] "
            f"/Resources << /Font << /F1 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(stream)} {keys}>>\nstream\n{stream.decode('latin-1')}\nendstream",
        ]

    file, index = bytearray(b"%PDF-1.4\n"), "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        index += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n".encode("latin-1")
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(file)}\n%%EOF\n"
    return bytes(file) + f"xref\n0 {size}\n{index}{trailer}".encode()
