"""Writes test workbooks into the working folder with real writers. The argument names which."""

import datetime
import sys
import zipfile

NAMES = ["country", "placed", "total", "paid"]
ORDERS = [
    ["DE", datetime.date(2024, 1, 15), 0.1 + 0.2, True],
    ["US", datetime.date(2024, 1, 31), 1200.756, False],
    ["DE", datetime.date(2024, 2, 1), 5, None],
]


def code_for(value):
    if isinstance(value, datetime.datetime):
        return "d mmm yyyy hh:mm"
    if isinstance(value, datetime.time):
        return "h:mm"
    return "dd.mm.yyyy" if isinstance(value, datetime.date) else "#,##0.00"


def cells(rows):
    for row, values in enumerate(rows):
        yield from (
            (row, column, value) for column, value in enumerate(values) if value is not None
        )


class Sheet:
    """A merge is its first and last row, then its first and last column. All count from 0."""

    def __init__(self, name, rows, merges=(), hidden_rows=(), hidden_columns=(), is_hidden=False):
        self.name, self.rows, self.merges, self.is_hidden = name, rows, merges, is_hidden
        self.hidden_rows, self.hidden_columns = hidden_rows, hidden_columns


def with_openpyxl(name, sheets):
    import openpyxl

    book = openpyxl.Workbook()
    for sheet in sheets:
        page = book.create_sheet(sheet.name)
        page.sheet_state = "hidden" if sheet.is_hidden else "visible"
        for row, column, value in cells(sheet.rows):
            page.cell(row + 1, column + 1, value).number_format = code_for(value)
        for top, bottom, left, right in sheet.merges:
            page.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
        for row in sheet.hidden_rows:
            page.row_dimensions[row + 1].hidden = True
        for column in sheet.hidden_columns:
            page.column_dimensions[chr(ord("A") + column)].hidden = True
    book.save(name)


def with_xlsxwriter(name, sheets):
    import xlsxwriter

    with xlsxwriter.Workbook(name, {"date_1904": True}) as book:
        for sheet in sheets:
            page = book.add_worksheet(sheet.name)
            if sheet.is_hidden:
                page.hide()
            for top, bottom, left, right in sheet.merges:
                page.merge_range(top, left, bottom, right, None)
            for row, column, value in cells(sheet.rows):
                page.write(row, column, value, book.add_format({"num_format": code_for(value)}))
            for row in sheet.hidden_rows:
                page.set_row(row, options={"hidden": True})
            for column in sheet.hidden_columns:
                page.set_column(column, column, options={"hidden": True})


def with_xlwt(name, sheets):
    import xlwt

    book = xlwt.Workbook(style_compression=2)
    for sheet in sheets:
        page = book.add_sheet(sheet.name, cell_overwrite_ok=True)
        page.visibility = int(sheet.is_hidden)
        for merge in sheet.merges:
            page.merge(*merge)
        for row, column, value in cells(sheet.rows):
            page.write(row, column, value, xlwt.easyxf(num_format_str=code_for(value)))
        for row in sheet.hidden_rows:
            page.row(row).hidden = True
        for column in sheet.hidden_columns:
            page.col(column).hidden = True
    book.save(name)


def open_cell(value):
    from odf import table, text

    if isinstance(value, bool):
        cell = table.TableCell(valuetype="boolean", booleanvalue=str(value).lower())
    elif isinstance(value, datetime.date):
        cell = table.TableCell(valuetype="date", datevalue=value.isoformat())
    elif isinstance(value, datetime.time):
        cell = table.TableCell(valuetype="time", timevalue=value.strftime("PT%HH%MM%SS"))
    elif isinstance(value, int | float):
        cell = table.TableCell(valuetype="float", value=value)
        cell.addElement(text.P(text=f"{value:,.2f}"))
    else:
        cell = table.TableCell()
        cell.addElement(text.P(text=value))
    return cell


def with_odfpy(name, sheets):
    from odf import opendocument, style, table

    book = opendocument.OpenDocumentSpreadsheet()
    hiding = style.Style(name="hiding", family="table")
    hiding.addElement(style.TableProperties(display="false"))
    book.automaticstyles.addElement(hiding)
    for sheet in sheets:
        page = table.Table(name=sheet.name, **({"stylename": hiding} if sheet.is_hidden else {}))
        for column in range(max(map(len, sheet.rows))):
            visibility = "collapse" if column in sheet.hidden_columns else "visible"
            page.addElement(table.TableColumn(visibility=visibility))
        for row, values in enumerate(sheet.rows):
            line = table.TableRow(visibility="filter" if row in sheet.hidden_rows else "visible")
            for column, value in enumerate(values):
                cell = open_cell(value)
                for top, bottom, left, right in sheet.merges:
                    if (top, left) == (row, column):
                        cell.setAttribute("numberrowsspanned", bottom - top + 1)
                        cell.setAttribute("numbercolumnsspanned", right - left + 1)
                line.addElement(cell)
            page.addElement(line)
        book.spreadsheet.addElement(page)
    book.save(name)


def everywhere(*sheets):
    with_openpyxl("a.xlsx", sheets)
    with_xlsxwriter("mac.xlsm", sheets)
    with_xlwt("a.xls", sheets)
    with_odfpy("a.ods", sheets)


def orders():
    from pyxlsbwriter import XlsbWriter

    times = [["at", "opens"], [datetime.datetime(2024, 1, 15, 9, 30), datetime.time(8, 15)]]
    notes = [["user", "password"], ["ann", "hunter2hunter2"]]
    everywhere(
        Sheet("Orders", [NAMES, *ORDERS]),
        Sheet("Times", times),
        Sheet("Notes", notes),
        Sheet("Wages", [["wage"], [1]], is_hidden=True),
    )
    with XlsbWriter("a.xlsb") as book:
        for name, rows in [("Orders", [NAMES, *ORDERS]), ("Notes", notes), ("Wages", [["wage"]])]:
            book.add_sheet(name, hidden=name == "Wages")
            book.write_sheet(rows)


def report():
    rows = [
        ["Orders of 2024"],
        [],
        ["country", None, "cost", "total", "total"],
        ["DE", None, 1, 10, 1],
        [],
        ["US", None, 1, "1,200.50", 2],
        ["FR", None, 1, 999, 3],
        ["country", None, "cost", "total", "total"],
        ["DE", None, 1, 5, 4, "late"],
        ["Total", None, 3, 1215.5, 7],
        ["Source: our books"],
    ]
    rows = [[None, *row] for row in rows]
    merges = [(0, 0, 1, 5), (10, 10, 1, 5)]
    everywhere(Sheet("Report", rows, merges, hidden_rows=[6], hidden_columns=[3]))


def merged():
    import docx

    rows = [
        ["Budget", None, None, None],
        ["Region", "2024", None, "Fee"],
        [None, "H1", "H2", None],
        ["North", 1, 2, 50],
        [None, 5, 6, None],
        ["South", 9, 10, 70],
    ]
    merges = [(0, 0, 0, 3), (1, 2, 0, 0), (1, 1, 1, 2), (1, 2, 3, 3), (3, 4, 0, 0), (3, 4, 3, 3)]
    everywhere(Sheet("Budget", rows, merges))

    document = docx.Document()
    blank = [["Region", "Plan"], ["North", "a|b"], [None, "c"]]
    for values, areas in [(blank, []), (rows, merges), (blank, [(1, 2, 0, 0)])]:
        table = document.add_table(len(values), len(values[0]))
        for top, bottom, left, right in areas:
            table.cell(top, left).merge(table.cell(bottom, right))
        for row, column, value in cells(values):
            table.cell(row, column).text = str(value)
        document.add_paragraph("Next")
    document.save("a.docx")


def formulas():
    import xlsxwriter

    sheet = Sheet("Sums", [["n", "twice"], [1, "=A2*2"]])
    with_openpyxl("unsaved.xlsx", [sheet])
    with_xlsxwriter("zero.xlsx", [sheet])
    with xlsxwriter.Workbook("saved.xlsx") as book:
        page = book.add_worksheet()
        page.write_column(0, 0, ["n", 1])
        for row, value in [(2, 2), (3, "#N/A")]:
            page.write_formula(row, 0, "=A2*2", None, value)


def formats():
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(["half", "short", "unit", "padded"])
    book.active.append([1.005, -1500, 12, -5])
    codes = ["0.00", '[>999]0.0,"k";0', "0 USD", "#,##0_);(#,##0)"]
    for cell, code in zip(book.active[2], codes, strict=True):
        cell.number_format = code
    book.save("a.xlsx")
    with_openpyxl("hidden.xlsx", [Sheet("Hidden", [["n"], [1]], hidden_columns=[0])])


def check_boxes():
    """No library writes check boxes, so a button becomes one."""
    import xlsxwriter

    with xlsxwriter.Workbook("button.xlsx") as book:
        page = book.add_worksheet()
        page.write_row(0, 0, ["task", "state"])
        page.write(1, 0, "Pay")
        page.insert_button(1, 1, {"caption": "Done"})
    with zipfile.ZipFile("button.xlsx") as old, zipfile.ZipFile("a.xlsx", "w") as new:
        for name in old.namelist():
            box = b'ObjectType="Checkbox"><x:Checked>1</x:Checked>'
            new.writestr(name, old.read(name).replace(b'ObjectType="Button">', box))


def long():
    from pyxlsbwriter import XlsbWriter

    rows = [["n", "name", "group"], *([n, f"Größer {n}", n % 3] for n in range(20_000))]
    with_openpyxl("a.xlsx", [Sheet("Long", rows)])
    with_xlwt("a.xls", [Sheet("Long", rows)])
    with XlsbWriter("a.xlsb") as book:
        book.add_sheet("Long")
        book.write_sheet(rows)


globals()[sys.argv[1]]()
