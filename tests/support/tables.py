"""Tables to read, and reading one into plain lists."""

import numpy as np
import xlsxwriter

from mrtool.api.run import start_run
from mrtool.options.read import ReadOptions
from mrtool.options.run import RunOptions
from mrtool.readers.prepare import prepare_table
from tests.conftest import ROOT
from tests.support.inputs import batches_of

CUSTOMERS = ROOT / "fixtures" / "customers.csv"
ARFF_HEADER = (
    "% note\n@RELATION r\n@attribute tea {0,1}\n@attribute 'red jam' numeric % note\n@data\n"
)


def read_table(data, **options):
    """Return each column's cells by the column's name. A missing cell is None."""
    reading = ReadOptions.from_keywords(options)
    run_options = RunOptions.from_keywords({"workers": 1} | options)
    with start_run(run_options) as runner:
        table = prepare_table(data, reading, runner)
        attributes = table.attributes
        cells = {column.name: [] for column in attributes.columns}
        for numbers, codes in map(attributes.cells, batches_of(table.parts, runner)):
            for column, own in zip(attributes.numeric, numbers.T.tolist(), strict=True):
                cells[column.name] += [None if np.isnan(number) else number for number in own]
            for column, own in zip(attributes.nominal, codes.T.tolist(), strict=True):
                cells[column.name] += [(*column.values, None)[code] for code in own]
    for column in attributes.columns:
        assert column.filled == table.rows - cells[column.name].count(None)
    return cells


def save_workbook(path, **sheets):
    """Write a sheet for each keyword, with its rows from the second column on. Return the path."""
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return path
