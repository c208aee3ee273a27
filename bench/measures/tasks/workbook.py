"""Saves a CSV file as a workbook. It runs in the peers' environment, which has openpyxl."""

import csv
import sys
from pathlib import Path

from openpyxl import Workbook  # type: ignore[import-untyped]

source, destination = map(Path, sys.argv[1:])
workbook = Workbook(write_only=True)
sheet = workbook.create_sheet(source.stem)
for row in csv.reader(source.read_text().splitlines()):
    sheet.append([int(cell) if cell.isdigit() else None if cell == "NA" else cell for cell in row])
workbook.save(destination)
