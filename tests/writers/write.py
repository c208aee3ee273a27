"""Writes test documents into the working folder with real writers. The argument names which."""

import datetime
import io
import sys
import zipfile
from pathlib import Path

WORDS = "Größer 茶"
PRICES = [["Tea", "Price"], ["Sencha", "8.50"]]


def word(name, paragraph=WORDS):
    import docx

    document = docx.Document()
    document.add_heading("Intro", 1)
    document.add_paragraph().add_run(paragraph).bold = True
    document.add_heading("Prices", 1)
    table = document.add_table(2, 2)
    for row, cells in zip(table.rows, PRICES, strict=True):
        for cell, text in zip(row.cells, cells, strict=True):
            cell.text = text
    document.save(name)


def open_table(rows, name="Prices"):
    from odf import table, text

    result = table.Table(name=name)
    result.addElement(table.TableColumn())
    for cells in rows:
        row = table.TableRow()
        for value in cells:
            cell = table.TableCell()
            cell.addElement(text.P(text=value))
            row.addElement(cell)
        result.addElement(row)
    return result


def texts():
    import docx
    import nbformat
    from ebooklib import epub
    from odf import opendocument, text

    word("a.docx")
    word("docx-without-extension")
    word("token.docx", "ghp_" + "a1B2c3" * 6)

    runs = docx.Document()
    runs.add_paragraph("10").add_run("6").font.superscript = True
    label = runs.add_paragraph()
    label.add_run("Password:").bold = True
    label.add_run(" hun*ter_2x*z")
    runs.save("runs.docx")

    document = opendocument.OpenDocumentText()
    for block in [text.P(text=WORDS), text.H(outlinelevel=1, text="Prices"), open_table(PRICES)]:
        document.text.addElement(block)
    document.save("a.odt")

    rows = "".join(f"<tr><td>{tea}</td><td>{price}</td></tr>" for tea, price in PRICES)
    book = epub.EpubBook()
    content = f"<p>{WORDS}</p><h1>Prices</h1><table>{rows}</table>"
    chapter = epub.EpubHtml(title="One", file_name="one.xhtml", content=content)
    for item in [chapter, epub.EpubNcx(), epub.EpubNav()]:
        book.add_item(item)
    book.spine = [chapter]
    epub.write_epub("a.epub", book)

    v4 = nbformat.v4
    outputs = [
        v4.new_output("stream", text="\x1b[32mready\x1b[0m\n"),
        v4.new_output("display_data", {"text/html": f"<table>{rows}</table>"}),
    ]
    cells = [
        v4.new_markdown_cell(f"{WORDS}\n\n# Prices"),
        v4.new_code_cell("# show\nprices", outputs=outputs),
    ]
    metadata = {"language_info": {"name": "python"}}
    nbformat.write(v4.new_notebook(cells=cells, metadata=metadata), "a.ipynb")


def slides():
    import pptx
    from odf import draw, opendocument, style, text

    deck, open_deck = pptx.Presentation(), opendocument.OpenDocumentPresentation()
    master = style.MasterPage(name="Master", pagelayoutname="Layout")
    open_deck.masterstyles.addElement(master)
    for title in ["First", "", "Third"]:
        deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = title
        page, frame, box = draw.Page(masterpagename=master), draw.Frame(), draw.TextBox()
        box.addElement(text.P(text=title))
        frame.addElement(box)
        page.addElement(frame)
        open_deck.presentation.addElement(page)
    deck.save("a.pptx")
    open_deck.save("a.odp")


def superscripts():
    import docx
    import pptx
    from odf import draw, opendocument, style, text

    runs = [("10", False), ("6", True), (" on the 1", False), ("st", True), (" day", False)]
    document, deck = docx.Document(), pptx.Presentation()
    paragraph = document.add_paragraph()
    title = deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text_frame.paragraphs[0]
    for words, is_raised in runs:
        paragraph.add_run(words).font.superscript = is_raised
        run = title.add_run()
        run.text = words
        run.font._element.set("baseline", "30000" if is_raised else "0")
    document.save("a.docx")
    deck.save("a.pptx")

    def open_paragraph(owner):
        for name, position in [("T0", "0% 100%"), ("T1", "super 58%")]:
            own = style.Style(name=name, family="text")
            own.addElement(style.TextProperties(textposition=position))
            owner.automaticstyles.addElement(own)
        result = text.P()
        for words, is_raised in runs:
            result.addElement(text.Span(stylename=f"T{int(is_raised)}", text=words))
        return result

    document, deck = opendocument.OpenDocumentText(), opendocument.OpenDocumentPresentation()
    document.text.addElement(open_paragraph(document))
    document.save("a.odt")
    page, frame, box = draw.Page(masterpagename="Master"), draw.Frame(), draw.TextBox()
    box.addElement(open_paragraph(deck))
    frame.addElement(box)
    page.addElement(frame)
    deck.presentation.addElement(page)
    deck.save("a.odp")


def sheets():
    import openpyxl
    import xlwt
    from odf import opendocument
    from openpyxl.utils.datetime import CALENDAR_MAC_1904

    names = ["sku", "share", "total", "day"]
    values = [7, 0.125, 1234.5, datetime.date(2024, 3, 5)]
    formats = ["000", "0.0%", "#,##0.00", "dd/mm/yyyy"]
    new, old = openpyxl.Workbook(), xlwt.Workbook()
    new.active.title, sheet = "Stock", old.add_sheet("Stock")

    def put(row, column, value, code="General"):
        new.active.cell(row + 1, column + 1, value).number_format = code
        sheet.write(row, column, value, xlwt.easyxf(num_format_str=code))

    put(0, 1, "Stock report")
    for column, (name, value, code) in enumerate(zip(names, values, formats, strict=True), 1):
        put(2, column, name)
        put(4, column, value, code)
    notes = new.create_sheet("Notes")
    notes.append(["none", "=1+1", values[-1]])
    notes["C1"].number_format = "mmm-yy"
    old_notes = old.add_sheet("Notes")
    old_notes.write(0, 0, "none")
    old_notes.write(0, 2, values[-1], xlwt.easyxf(num_format_str="MMM-YY"))
    new.save("a.xlsx")
    old.save("a.xls")
    new.epoch = CALENDAR_MAC_1904
    new.save("mac.xlsx")

    document = opendocument.OpenDocumentSpreadsheet()
    rows = [["Stock report"], [""], names, ["007", "12.5%", "1,234.50", "05/03/2024"]]
    document.spreadsheet.addElement(open_table(rows, "Stock"))
    document.spreadsheet.addElement(open_table([["none"]], "Notes"))
    document.save("a.ods")


def hidden():
    import openpyxl
    import xlwt

    new, old = openpyxl.Workbook(), xlwt.Workbook()
    new.active.title, new.active.sheet_state = "Costs", "hidden"
    old.add_sheet("Costs").visibility = 1
    new_sheet, old_sheet = new.create_sheet(WORDS), old.add_sheet(WORDS)
    old.dates_1904 = True
    for row, value in enumerate(["day", "withheld", datetime.date(2024, 3, 5)]):
        new_sheet.cell(row + 1, 1, value).number_format = 'yyyy"年"m"月"'
        old_sheet.write(row, 0, value, xlwt.easyxf(num_format_str='yyyy"年"m"月"'))
    new_sheet.row_dimensions[2].hidden = old_sheet.row(1).hidden = True
    new.active = new_sheet
    new.save("a.xlsx")
    old.save("a.xls")


def scans():
    from PIL import Image
    from reportlab.lib.utils import ImageReader
    from reportlab.pdfgen.canvas import Canvas

    pdf, scan = Canvas("mixed.pdf"), ImageReader(Image.new("L", (1240, 1754), 240))
    pdf.drawString(72, 400, "Amount due:")
    pdf.drawString(72, 300, "950")
    visible, invisible = 0, 3
    for has_scan, words, mode in [
        (False, "Typed page", visible),
        (True, "", visible),
        (False, "", visible),
        (True, "Recognised words", invisible),
        (True, "Over a picture", visible),
    ]:
        if has_scan:
            pdf.drawImage(scan, 0, 0, 595, 842)
        for line in range(12 if words else 0):
            pdf.drawString(72, 700 - 14 * line, f"{words}, on line {line} of the text.", mode=mode)
        pdf.showPage()
    pdf.save()


def rewrite(source, target, name, content):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        for entry in old.namelist():
            new.writestr(entry, content if entry == name else old.read(entry))


def bad():
    from msoffcrypto.format.ooxml import OOXMLFile
    from reportlab.pdfgen.canvas import Canvas

    for name, password in [("a.pdf", None), ("locked.pdf", "secret")]:
        pdf = Canvas(name, encrypt=password)
        pdf.drawString(72, 700, "Text")
        pdf.save()
    word("a.docx")
    sheets()
    with Path("locked.xlsx").open("wb") as locked:
        OOXMLFile(io.BytesIO(Path("a.xlsx").read_bytes())).encrypt("secret", locked)
    for extension in ["pdf", "docx"]:
        whole = Path(f"a.{extension}").read_bytes()
        Path(f"cut.{extension}").write_bytes(whole[: len(whole) // 3])
    Path("noise.pptx").write_bytes(bytes(range(256)) * 8)
    rewrite("a.docx", "bomb.docx", "word/document.xml", b" " * 200_000_000)
    rewrite("a.xlsx", "lost-sheet.xlsx", "xl/worksheets/sheet2.xml", b"<<<")


def media():
    import av
    from PIL import Image

    picture = Image.new("RGB", (64, 48), "teal")
    for extension in ["png", "jpg", "gif", "webp", "bmp", "tiff"]:
        picture.save(f"a.{extension}")
    Path("a.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 64 48"/>')

    audio = {"wav": "pcm_s16le", "flac": "flac", "mp3": "mp3", "m4a": "aac", "ogg": "libopus"}
    for extension, codec in audio.items():
        with av.open(f"a.{extension}", "w") as file:
            stream = file.add_stream(codec, rate=48000, layout="mono")
            frame = av.AudioFrame("s16", "mono", 96000)
            frame.sample_rate = 48000
            frame.planes[0].update(bytes(frame.planes[0].buffer_size))
            file.mux(stream.encode(frame) + stream.encode(None))
    for extension, codec in {"mp4": "libx264", "webm": "libvpx"}.items():
        with av.open(f"a.{extension}", "w") as file:
            stream = file.add_stream(codec, rate=10, width=64, height=48)
            for _ in range(20):
                file.mux(stream.encode(av.VideoFrame.from_image(picture)))
            file.mux(stream.encode(None))


globals()[sys.argv[1]]()
