"""Writes the binary files of examples/shop/assets into the working folder."""

import datetime
import zipfile

import openpyxl
from PIL import Image, ImageDraw
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table

styles = getSampleStyleSheet()
times = [["Tea", "Celsius", "Minutes"], ["Sencha", 70, 2], ["Oolong", 90, 3], ["Assam", 100, 4]]
SimpleDocTemplate("brewing-guide.pdf", title="Brewing guide", author="Tea Shop", invariant=1).build(
    [
        Paragraph("Brewing guide", styles["Heading1"]),
        Paragraph("Use soft water, and two grams of leaf for each cup.", styles["BodyText"]),
        Paragraph("Times", styles["Heading2"]),
        Paragraph("Green tea turns bitter in water that is too hot.", styles["BodyText"]),
        Table(times, colWidths=100, style=[("GRID", (0, 0), (-1, -1), 0.5, "grey")]),
        PageBreak(),
        Paragraph("Storing", styles["Heading2"]),
        Paragraph("Keep tea in an airtight tin, away from light and spices.", styles["BodyText"]),
    ]
)

book = openpyxl.Workbook()
sheet = book.active
sheet.title = "Stock"
sheet.append(["Stock at the last count"])
sheet.append([])
sheet.append(["SKU", "Name", "Tins", "Price", "Counted"])
sheet.append(["SEN-100", "Sencha", 40, 8.5, datetime.date(2024, 1, 15)])
sheet.append(["ASS-250", "Assam", 12, 11, datetime.date(2024, 1, 16)])
for price, day in sheet["D4:E5"]:
    price.number_format, day.number_format = '"€"0.00', "d mmm yyyy"
book.save("stock.xlsx")

logo = Image.new("RGB", (160, 120), "ivory")
pen = ImageDraw.Draw(logo)
pen.ellipse((100, 45, 135, 80), outline="seagreen", width=7)
pen.pieslice((30, -15, 115, 95), 0, 180, fill="seagreen")
pen.line((25, 101, 120, 101), fill="seagreen", width=6)
logo.save("logo.png", optimize=True)

with zipfile.ZipFile("export.zip", "w") as export:
    for name, text in {
        "2022/sales.csv": "country,total\nDE,310.50\nUS,122.00\n",
        "2023/sales.csv": "country,total\nDE,480.20\nNO,95.00\nUS,260.80\n",
    }.items():
        export.writestr(zipfile.ZipInfo(name, (2024, 1, 1, 0, 0, 0)), text)
