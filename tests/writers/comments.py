"""Writes documents with comments and page headers into the working folder.

The argument names which. LibreOffice saves each in the other formats. What only Microsoft Office
writes, such as threads, is added as XML, after [MS-DOCX], [MS-PPTX] and [MS-XLSX].
"""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

OFFICE = "http://schemas.microsoft.com/office"
STANDARD = "http://schemas.openxmlformats.org"


def save_as(name, *formats):
    with tempfile.TemporaryDirectory() as profile:
        for target in formats:
            office = ["soffice", f"-env:UserInstallation=file://{profile}", "--headless"]
            subprocess.run([*office, "--convert-to", target, name], check=True)


def add_parts(source, target, parts):
    """Each part is its owner, the type of their relationship, its path and its content."""
    with zipfile.ZipFile(source) as old:
        files = {name: old.read(name) for name in old.namelist()}
    for number, (owner, kind, path, content) in enumerate(parts):
        folder, name = owner.rsplit("/", 1)
        links, end = f"{folder}/_rels/{name}.rels", b"</Relationships>"
        link = f'<Relationship Id="added{number}" Type="{kind}" Target="/{path}"/>'
        files[links] = files[links].replace(end, link.encode() + end)
        files[path] = content
    with zipfile.ZipFile(target, "w") as new:
        for name, content in files.items():
            new.writestr(name, content)


def texts():
    import docx
    from docx.oxml import parse_xml

    def append(paragraph, xml):
        spaces = f'xmlns:w="{STANDARD}/wordprocessingml/2006/main"'
        spaces += ' xmlns:v="urn:schemas-microsoft-com:vml"'
        paragraph._p.extend(parse_xml(f"<w:p {spaces}>{xml}</w:p>"))

    def commented(paragraph, before, on, after, text):
        runs = [paragraph.add_run(words) for words in [before, on, after]]
        document.add_comment(runs[1], text, author="Legal")
        return runs[1]

    def field(code):
        begin, separate, end = (
            f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'
            for kind in ["begin", "separate", "end"]
        )
        code = f"<w:r><w:instrText>{code}</w:instrText></w:r>"
        return f"{begin}{code}{separate}<w:r><w:t>1</w:t></w:r>{end}"

    document = docx.Document()
    commented(document.add_heading("", 1), "", "Fees", "", "Rename?")
    fee = commented(document.add_paragraph(), "Late fee is ", "4 percent", ".", "It is 2 & no more")
    document.add_comment(fee, "Agreed", author="Sales")
    table = document.add_table(2, 2)
    for cell, text in zip(table._cells, ["Plan", "Fee", "Basic"], strict=False):
        cell.text = text
    commented(table.cell(1, 1).paragraphs[0], "", "10", "", "Net | gross?")
    commented(document.add_paragraph(style="List Bullet"), "Pay in ", "euros", "", "Or pounds")
    document.add_paragraph("Pay on time", style="List Bullet")
    document.add_heading("Term", 1)
    append(
        document.add_paragraph("The term is "),
        '<w:del w:id="90" w:author="Sales"><w:r><w:delText>twelve</w:delText></w:r></w:del>'
        '<w:ins w:id="91" w:author="Sales"><w:r><w:t>eigh</w:t></w:r></w:ins>'
        '<w:ins w:id="92" w:author="Sales"><w:r><w:t>teen</w:t></w:r></w:ins>'
        '<w:r><w:t xml:space="preserve"> months.</w:t></w:r>',
    )
    document.add_heading("Access", 1)
    append(
        document.add_heading("", 1),
        '<w:del w:id="93" w:author="Sales"><w:r><w:delText>Keys</w:delText></w:r></w:del>',
    )
    commented(document.add_paragraph(), "Password: ", "hunter2x", "", "Change it")
    commented(document.add_paragraph(), "Badge ", "4711", " opens it.", "Whose?")

    first = document.sections[0]
    first.header.paragraphs[0].text = "DRAFT"
    append(
        first.header.add_paragraph(),
        '<w:r><w:pict><v:shapetype id="_x0000_t136"/>'
        '<v:shape id="PowerPlusWaterMarkObject1" type="#_x0000_t136" '
        'style="position:absolute;width:400pt;height:100pt">'
        '<v:textpath string="Do not copy"/></v:shape></w:pict></w:r>',
    )
    first.first_page_header.paragraphs[0].text = "Switched off"
    footer = first.footer.paragraphs[0]
    footer.text = "Tea Ltd\tPage "
    append(footer, field("PAGE"))
    footer.add_run(" of ")
    append(footer, field("NUMPAGES"))
    second = document.add_section()
    second.header.is_linked_to_previous = second.footer.is_linked_to_previous = False
    second.header.paragraphs[0].text = "DRAFT"
    append(second.footer.paragraphs[0], field("PAGE"))
    document.add_paragraph("The end.")

    for number, comment in enumerate(document.comments):
        comment.paragraphs[-1]._p.set(
            f"{{{OFFICE}/word/2010/wordml}}paraId", f"0000000{number + 1}"
        )
    document.save("a.docx")
    save_as("a.docx", "odt", "doc", "rtf")
    threads = (
        f'<w15:commentsEx xmlns:w15="{OFFICE}/word/2012/wordml">'
        '<w15:commentEx w15:paraId="00000002" w15:done="1"/>'
        '<w15:commentEx w15:paraId="00000003" w15:paraIdParent="00000002"/></w15:commentsEx>'
    )
    kind = f"{OFFICE}/2011/relationships/commentsExtended"
    part = ("word/document.xml", kind, "word/commentsExtended.xml", threads)
    add_parts("a.docx", "threads.docx", [part])
    add_parts("a.docx", "damaged.docx", [(*part[:3], "<<<")])

    plain = docx.Document()
    plain.add_paragraph("Nothing else.")
    plain.save("plain.docx")
    save_as("plain.docx", "odt", "doc", "rtf")


def slides():
    import pptx
    from odf import dc, draw, office, opendocument, presentation, style, text

    deck = pptx.Presentation()
    for title in ["First", "Second", "Third"]:
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = title
    deck.save("plain.pptx")
    save_as("plain.pptx", "ppt", "odp")

    deck.slides[1].notes_slide.notes_text_frame.text = "Pause here"
    stamp = deck.slides[0].shapes.add_textbox(0, 0, 900_000, 400_000)
    stamp.text = "DRAFT"
    deck.slide_master.shapes._spTree.append(stamp._element)
    for slide in deck.slides:
        for shape in slide.slide_layout.placeholders:
            if "Footer" in shape.name:
                slide.shapes.clone_placeholder(shape)
                slide.shapes[-1].text = "Tea Ltd"
    deck.save("a.pptx")

    spaces = f'xmlns:p="{STANDARD}/presentationml/2006/main"'
    spaces += f' xmlns:a="{STANDARD}/drawingml/2006/main"'
    links, main, slide = (
        f"{OFFICE}/2018/10/relationships",
        "ppt/presentation.xml",
        "ppt/slides/slide2.xml",
    )

    def body(words):
        return f"<m:txBody><a:bodyPr/><a:p><a:r><a:t>{words}</a:t></a:r></a:p></m:txBody>"

    modern = f'{spaces} xmlns:m="{OFFICE}/powerpoint/2018/8/main"'
    authors = '<m:author id="{1}" name="Legal"/><m:author id="{2}" name="Sales"/>'
    modern += f' xmlns:c="{OFFICE}/drawing/2013/main/command"'
    title = f'<c:spMk id="{deck.slides[1].shapes.title.shape_id}"/>'
    thread = (
        f'<m:cm id="{{3}}" authorId="{{1}}"><c:deMkLst>{title}</c:deMkLst><m:replyLst>'
        f'<m:reply id="{{4}}" authorId="{{2}}">{body("Agreed")}</m:reply></m:replyLst>'
        f"{body('Too bold')}</m:cm>"
    )
    for length, words in [(7, "Selected"), (20, "Since changed")]:
        thread += (
            f'<m:cm id="{{{length}}}" authorId="{{1}}"><c:txMkLst>{title}<c:txMk cp="2" len="3">'
            f'<c:context len="{length}"/></c:txMk></c:txMkLst>{body(words)}</m:cm>'
        )
    authors = f"<m:authorLst {modern}>{authors}</m:authorLst>"
    thread = f"<m:cmLst {modern}>{thread}</m:cmLst>"
    parts = [
        (main, f"{links}/authors", "ppt/authors.xml", authors),
        (slide, f"{links}/comments", "ppt/comments/modernComment_1.xml", thread),
    ]
    add_parts("a.pptx", "threads.pptx", parts)

    deck, master = opendocument.OpenDocumentPresentation(), "Master"
    deck.masterstyles.addElement(style.MasterPage(name=master, pagelayoutname="Layout"))
    deck.presentation.addElement(presentation.FooterDecl(name="footer", text="Tea Ltd"))

    def frame(words, **attributes):
        result, box = draw.Frame(width="9cm", height="2cm", **attributes), draw.TextBox()
        box.addElement(text.P(text=words))
        result.addElement(box)
        return result

    deck.masterstyles.firstChild.addElement(frame("DRAFT"))
    for title in ["First", "Second", "Third"]:
        page = draw.Page(masterpagename=master, usefootername="footer")
        page.addElement(frame(title))
        deck.presentation.addElement(page)
        if title == "Second":
            comment = office.Annotation()
            comment.addElement(dc.Creator(text="Legal"))
            comment.addElement(text.P(text="Too bold"))
            page.addElement(comment, check_grammar=False)
    deck.save("b.odp")
    save_as("b.odp", "pptx", "ppt")
    save_as("a.pptx", "odp", "ppt")


def sheets():
    import xlsxwriter

    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet, hidden = book.add_worksheet("Fees"), book.add_worksheet("Hidden")
        rows = [["Plan", "Fee", "Cost"], ["Basic", 10, 1], ["Old", 5, 1], ["Plus", 20, 1]]
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        for cell, words in [("B1", "In euros"), ("B2", "It is 12"), ("F9", "Far out")]:
            sheet.write_comment(cell, words, {"author": "Legal"})
        for cell in ["B3", "C2", "A7"]:
            sheet.write_comment(cell, "withheld")
        for row in [2, 6]:
            sheet.set_row(row, options={"hidden": True})
        sheet.set_column("C:C", options={"hidden": True})
        sheet.set_header('&L&"Arial,Bold"&14DRAFT&RR&&D')
        sheet.set_footer("&CPage &P of &N")
        hidden.write("A1", "x")
        hidden.write_comment("A1", "withheld")
        hidden.set_header("withheld")
        hidden.hide()
    with xlsxwriter.Workbook("long.xlsx") as book:
        long = book.add_worksheet()
        for row in range(30_000):
            long.write_row(row, 0, [row or "id", "x"])
        long.set_row(15_000, options={"hidden": True})
        long.write_comment(15_000, 0, "withheld")
    save_as("a.xlsx", "ods", "xls")

    space, links = (
        f"{OFFICE}/spreadsheetml/2018/threadedcomments",
        f"{OFFICE}/2017/10/relationships",
    )
    people = '<person displayName="Legal" id="{1}"/><person displayName="Sales" id="{2}"/>'
    thread = (
        '<threadedComment ref="B2" personId="{1}" id="{3}" done="1"><text>It is 12</text>'
        '</threadedComment><threadedComment ref="B2" personId="{2}" id="{4}" parentId="{3}">'
        "<text>Agreed</text></threadedComment>"
    )
    people = f'<personList xmlns="{space}">{people}</personList>'
    thread = f'<ThreadedComments xmlns="{space}">{thread}</ThreadedComments>'
    parts = [
        ("xl/workbook.xml", f"{links}/person", "xl/persons/person.xml", people),
        ("xl/worksheets/sheet1.xml", f"{links}/threadedComment", "xl/threads/1.xml", thread),
    ]
    add_parts("a.xlsx", "threads.xlsx", parts)
    add_parts("a.xlsx", "damaged.xlsx", [(*parts[1][:3], "<<<")])


def pdfs():
    from pypdf import PdfWriter
    from pypdf.annotations import FreeText, Highlight, Text
    from pypdf.generic import ArrayObject, FloatObject, NameObject, NumberObject, TextStringObject
    from reportlab.pdfbase.pdfmetrics import stringWidth
    from reportlab.pdfgen.canvas import Canvas

    pdf = Canvas("plain.pdf")
    for number, topic in enumerate(["Fees", "Terms", "Access", "Notice", "Law"], 1):
        pdf.drawString(72, 810, "DRAFT, not for signature")
        pdf.drawString(72, 700, f"{topic}: the late fee is 4 percent of the sum.")
        for line in range(12):
            pdf.drawString(72, 600 - 14 * line, f"{topic} go on, on line {line} of the text.")
        pdf.drawString(72, 380, "Password: hunter2x" if number == 3 else f"So much for {topic}.")
        pdf.drawString(72, 30, f"Page {number} of 5")
        pdf.showPage()
    for line in range(6):
        pdf.drawString(72, 700 - 14 * line, f"Left column, line {line} of it")
        pdf.drawString(320, 700 - 14 * line, "Password: hunter2x" if line == 4 else "Right column")
    pdf.save()

    def add(page, annotation, **entries):
        annotation.update({NameObject(f"/{key}"): value for key, value in entries.items()})
        return writer.add_annotation(page, annotation)

    def highlight(before, words, y):
        left, right = (72 + stringWidth(text, "Helvetica", 12) for text in [before, before + words])
        corners = [left, y + 11, right, y + 11, left, y - 3, right, y - 3]
        points = ArrayObject(map(FloatObject, corners))
        return Highlight(rect=(left, y - 3, right, y + 11), quad_points=points, title_bar="Legal")

    writer, corner = PdfWriter(clone_from="plain.pdf"), (10, 10, 30, 30)
    fee = highlight("Terms: the late fee is ", "4 percent", 700)
    fee = add(1, fee, Contents=TextStringObject("It is 2, größer nicht"))
    add(1, Text(rect=corner, text="Agreed", title_bar="Sales"), IRT=fee.indirect_reference)
    add(1, Text(rect=corner, text="withheld"), F=NumberObject(2))
    add(1, FreeText(rect=(300, 100, 400, 130), text="Typed on top"))
    add(2, highlight("Password: ", "hunter2x", 380))
    for lines in [[(72, 700), (72, 686)], [(72, 644), (378, 644)]]:
        corners = [[x, y + 11, x + 160, y + 11, x, y - 3, x + 160, y - 3] for x, y in lines]
        points = ArrayObject(FloatObject(number) for line in corners for number in line)
        add(5, Highlight(rect=corner, quad_points=points))
    writer.write("a.pdf")
    for page in writer.pages:
        page.cropbox.lower_left = (20, 20)
    writer.write("cropped.pdf")
    Path("plain.pdf").unlink()


globals()[sys.argv[1]]()
