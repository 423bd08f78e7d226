"""Test the recognition of text that a spreadsheet has converted."""

import pytest

from mp7gen.editing.importers.row_revision import compute_text_digest, is_retyped_cell


@pytest.mark.parametrize(
    ("original", "cells"),
    [
        ("007", ["7"]),
        ("1.50", ["1.5", "1,5"]),
        ("1e3", ["1000", "1.00E+03", "1,00E+03"]),
        ("1,000", ["1000"]),
        ("(5)", ["-5"]),
        ("50%", ["0.5", "50.00%"]),
        ("123456789012", ["1.23457E+11"]),
        ("1234567890123456789", ["1234567890123450000", "1.23456789012346E+18"]),
        ("true", ["TRUE", "True", "WAHR", "1"]),
        ("1/2", ["02-Jan", "1-Feb", "01. Okt", "2027-01-02", "01/02/27", "01/02/2027", "46389"]),
        ("3-4", ["04-Mar", "2027-04-03"]),
        ("May 1968", ["May-68", "1968-05-01"]),
        ("1956-07-14", ["14/07/1956", "7/14/56"]),
        ("13:30", ["13:30:00", "01:30:00 PM", "0.5625"]),
    ],
)
def test_converted_cell_is_recognised(original, cells):
    assert [cell for cell in cells if not is_retyped_cell(compute_text_digest(original), cell)] == []


@pytest.mark.parametrize(
    ("original", "cells"),
    [
        ("007", ["8", "70", "Agent 7", "1-Jul"]),
        ("1.50", ["150", "1.51"]),
        ("123456789012", ["123456789013"]),
        ("true", ["FALSE", "True story"]),
        ("1/2", ["1/3", "2/1", "2/2", "Reel 2", "12"]),
        ("May 1968", ["May 1969", "June 1968", "3 May 1968", "1968"]),
        ("1956-07-14", ["1956-07-15"]),
        ("13:30", ["13:31", "14:30"]),
        ("Reel 01", ["Reel 1"]),
    ],
)
def test_changed_cell_is_not_taken_for_a_conversion(original, cells):
    assert [cell for cell in cells if is_retyped_cell(compute_text_digest(original), cell)] == []
