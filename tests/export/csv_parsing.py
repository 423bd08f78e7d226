"""Parse exported CSV data."""

import csv
import io


def parse_csv_rows(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))
