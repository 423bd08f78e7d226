"""Test that validation reports the line, element and cause of each violation."""

import re

import pytest

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.mpeg7.validate.validator import Validator
from tests.mpeg7.examples import make_full_description

VALID_XML = mp7gen.to_xml(make_full_description()).decode()


def replace_after_anchor(anchor, old, new):
    """Return `VALID_XML` with the first `old` from `anchor` onward replaced by `new`, and the anchor's line."""
    offset = VALID_XML.index(anchor)
    assert old in VALID_XML[offset:]
    edited_xml = VALID_XML[:offset] + VALID_XML[offset:].replace(old, new, 1)
    return edited_xml.encode(), VALID_XML.count("\n", 0, offset) + 1


@pytest.mark.parametrize(
    ("anchor", "old", "new", "expected_element", "expected_cause"),
    [
        (
            'id="shot-3"',
            "T00:00:02:20080F",
            "T00:00:02:21081F",
            "VideoSegment 'shot-3'",
            "starts at 2.7027 s, leaving a gap",
        ),
        (
            'id="shot-3"',
            "T00:00:02:20080F",
            "T00:00:02:19079F",
            "VideoSegment 'shot-3'",
            "before the previous segment ends",
        ),
        ('id="shot-5"', "PT3S", "PT2S", "VideoSegment 'shot-5'", "leaving a gap before its parent ends at 10.01 s"),
        ('id="shot-1.key-1"', "T00:00:00", "T00:00:09", "VideoSegment 'shot-1.key-1'", "after its parent ends"),
        ('id="transition-1"', "T00:00:06", "T00:01:06", "VideoSegment 'transition-1'", "after its parent ends"),
        ('id="shot-3"', "shot-3", "shot-2", "VideoSegment 'shot-2'", "already used on line"),
        (
            'id="scene-2"',
            "2027:scene",
            "2027:shot",
            "VideoSegment 'scene-2'",
            "a shot does not belong in 'table of contents'",
        ),
        ("<SegmentRef", "shot-1", "shot-9", "SegmentRef", "no element has that id"),
        ("<SegmentRef", "shot-1", "scene-1", "SegmentRef", "holds only shots"),
        ('idref="shot-5"', "shot-5", "shot-1", "SegmentRef", "in the index twice"),
        ("<Coeff>", "-32 ", "", "Coeff", "holds 63 numbers, and numOfCoeff says 64"),
        ("<Coeff>", "-32 ", "x ", "Coeff", "doesn't match any pattern"),
        ("<Coeff>", " 31<", " 3x<", "Coeff", "doesn't match any pattern"),
        ("<BinCounts>", "0 1 ", "1 ", "BinCounts", "doesn't match any pattern"),
        ("<BinCounts>", "0 1 ", "0 0 1 ", "BinCounts", "doesn't match any pattern"),
        ("<BinCounts>", "0 1 ", "8 1 ", "BinCounts", "doesn't match any pattern"),
        ("<Intensity>", "2", "6", "Intensity", "the value '6' has to be less than or equal than 5"),
        ("<Segment ", "T00:00:00", "T00:00:01", "Segment", "differs from that of its micro-segment"),
        ("mp7gen-histograms", "AAEC", "", "MediaLocator", "192 bytes"),
        ("<MediaTime>", "T00:00:00:0F30000", "noon", "MediaTimePoint", "'noon'"),
        ("<FileSize>", "<FileSize>", "<Colour/><FileSize>", "Colour", "not expected"),
        ("<FileSize>", "</FileSize>", "</Size>", "", "not well-formed"),
    ],
)
def test_violation_reports_line_element_and_cause(anchor, old, new, expected_element, expected_cause):
    data, expected_line = replace_after_anchor(anchor, old, new)
    violations = mp7gen.validate(data)
    assert any(
        (violation.line, violation.element) == (expected_line, expected_element) and expected_cause in violation.cause
        for violation in violations
    ), violations


def test_gap_between_mp7gen_shots_is_invalid_even_if_declared():
    data, _ = replace_after_anchor('id="shot-5"', "PT3S", "PT2S")
    assert b'gap="false"' in data
    violations = mp7gen.validate(data.replace(b'gap="false"', b'gap="true"'))
    assert any("leaving a gap" in violation.cause for violation in violations)


def test_line_numbers_are_correct_in_a_long_file():
    text = VALID_XML.replace("<Mpeg7", "\n" * 70_000 + "<Mpeg7")
    for old, new in (
        ("<Intensity>2", "<Intensity>6"),
        ("<MediaFormat>", '<MediaFormat a="">'),
        ('idref="shot-1"', 'idref="x"'),
        ('"shot-3.key-1"', '"video"'),
    ):
        (violation,) = mp7gen.validate(text.replace(old, new, 1).encode())
        assert violation.line == text.count("\n", 0, text.index(old)) + 1


def test_other_tools_document_suggests_the_schema_option():
    (violation,) = mp7gen.validate(b'<Mpeg7 xmlns="urn:mpeg:mpeg7:schema:2004"><Description/></Mpeg7>')
    assert re.search("not in mp7gen's profile.*--schema", violation.cause)


def test_invalid_schema_is_rejected(tmp_path):
    (tmp_path / "a.xsd").write_text("<a/>")
    with pytest.raises(OptionError, match=r"a\.xsd: not a usable XML schema"):
        mp7gen.validate(VALID_XML.encode(), schema=tmp_path / "a.xsd")


def test_iso_schemas_accept_exactly_the_real_files_known_to_be_valid(shared_directory):
    mpeg7_directory = shared_directory / "mpeg7"
    validators = {
        year: Validator(mpeg7_directory / f"iso-schemas/mpeg7-{name}.xsd")
        for year, name in (("2001", "v1"), ("2004", "v2"))
    }
    for row in (mpeg7_directory / "other-tools/SOURCES.tsv").read_text().splitlines()[1:]:
        name, _, _, _, namespace, expected_validity, *_ = row.split("\t")
        validator = validators.get(namespace[-4:], validators["2004"])
        is_valid = validator.find_violations(mpeg7_directory / "other-tools" / name) == []
        assert is_valid == (expected_validity == "yes"), name
    assert mp7gen.validate(mpeg7_directory / "outline.xml") == []
    xml_with_gap, _ = replace_after_anchor('id="shot-5"', "PT3S", "PT2S")
    assert "leaving a gap" in str(validators["2004"].find_violations(xml_with_gap))


def test_violations_after_a_misplaced_element_are_reported():
    text = VALID_XML.replace("<FileSize>", "<Colour/><FileSize>").replace('<Frame width="', '<Frame width="x')
    assert [violation.element for violation in mp7gen.validate(text.encode())] == ["Colour", "Frame"]


def test_a_schema_may_use_xsd_1_1(tmp_path):
    (tmp_path / "a.xsd").write_text(
        '<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="a"><complexType>'
        '<attribute name="n" type="int"/><assert test="@n mod 2 = 0"/></complexType></element></schema>'
    )
    assert mp7gen.validate(b'<a n="2"/>', schema=tmp_path / "a.xsd") == []
    assert "assertion" in mp7gen.validate(b'<a n="3"/>', schema=tmp_path / "a.xsd")[0].cause
