"""Writes the lines of `lines.txt` into PDFs in the working folder, with several real producers."""

import os
import subprocess
import tempfile
from pathlib import Path

import arabic_reshaper
import docx
from bidi import get_display
from docx.oxml import OxmlElement
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

LINES = Path("lines.txt").read_text().splitlines()
registerFont(TTFont("DejaVu", "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"))


def shaped(line):
    return get_display(arabic_reshaper.reshape(line))


def drawn(name, stored, is_scan=False, is_invisible=False):
    pdf = Canvas(name)
    if is_scan:
        pdf.drawImage(ImageReader(Image.new("L", (1240, 1754), 240)), 0, 0, 595, 842)
    pdf.setFont("DejaVu", 12)
    for number, line in enumerate(LINES):
        pdf.drawRightString(540, 760 - 40 * number, stored(line), mode=3 if is_invisible else 0)
    pdf.save()


drawn("shaped.pdf", shaped)
drawn("unshaped.pdf", get_display)
drawn("over-picture.pdf", shaped, is_scan=True)
drawn("layer-visual.pdf", shaped, is_scan=True, is_invisible=True)
drawn("layer-unshaped.pdf", get_display, is_scan=True, is_invisible=True)
drawn("layer-logical.pdf", str, is_scan=True, is_invisible=True)
drawn("logical.pdf", str)

document = docx.Document()
for line in LINES:
    paragraph = document.add_paragraph(line)
    paragraph.runs[0].font.name = "DejaVu Sans"
    if not line[0].isascii():
        paragraph._p.get_or_add_pPr().append(OxmlElement("w:bidi"))

with tempfile.TemporaryDirectory() as folder:
    document.save(f"{folder}/office.docx")
    office = ["soffice", f"-env:UserInstallation=file://{folder}/office", "--headless"]
    subprocess.run([*office, "--convert-to", "pdf", f"{folder}/office.docx"], check=True)

    page, body = Path(folder, "page.html"), "".join(f"<p dir=auto>{line}</p>" for line in LINES)
    page.write_text(f"<meta charset=utf-8><body style='font-family: DejaVu Sans'>{body}")
    flags = "--headless --disable-gpu --disable-background-networking --no-pdf-header-footer"
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    output = [f"--user-data-dir={folder}/chromium", "--print-to-pdf=chromium.pdf"]
    subprocess.run(["chromium", *flags.split(), *as_root, *output, page], check=True)
