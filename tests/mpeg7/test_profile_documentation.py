"""Test that docs/xml-profile.md agrees with the schema and the code, so that a reader can be written from it."""

import re
from pathlib import Path

from lxml import etree

import mp7gen
from mp7gen.model import HISTOGRAM_BINS, HISTOGRAM_TOTAL
from mp7gen.mpeg7 import document, profile
from mp7gen.mpeg7.schema import PROFILE_SCHEMA_PATH
from tests.mpeg7.examples import make_description_with_cuts, make_full_description

PAGE_TEXT = (Path(__file__).parents[2] / "docs/xml-profile.md").read_text(encoding="utf-8")
EXAMPLE_XML = re.search(r"```xml\n(.*?)```", PAGE_TEXT, re.DOTALL)[1]
TEXT_WITHOUT_CODE_BLOCKS = re.sub(r"```.*?```", "", PAGE_TEXT, flags=re.DOTALL)
CODE_SPANS = re.findall(r"`([^`]+)`", TEXT_WITHOUT_CODE_BLOCKS) + re.findall(r"<(\w+)", EXAMPLE_XML)
DOCUMENTED_NAMES = {word for span in CODE_SPANS for word in re.findall(r"@?\w+", span)}
SCHEMA = etree.parse(PROFILE_SCHEMA_PATH)


def get_declared_names(declaration_tag):
    return {
        re.sub(r"(?<=Coeff)\d+", "", declaration.get("name"))
        for declaration in SCHEMA.iter("{*}" + declaration_tag)
        if declaration.get("name")
    }


def test_every_element_attribute_and_type_is_documented():
    types = set(re.findall(r'xsi:type="(\w+)"', mp7gen.to_xml(make_full_description()).decode()))
    names = get_declared_names("element") | {f"@{name}" for name in get_declared_names("attribute")} | types
    assert names - DOCUMENTED_NAMES == set()


def test_every_documented_element_and_attribute_exists():
    documented_names = {word for word in DOCUMENTED_NAMES if re.fullmatch(r"@\w+|([A-Z][a-z]+){2,}", word)}
    schema_names = (
        get_declared_names("element")
        | get_declared_names("complexType")
        | {f"@{name}" for name in get_declared_names("attribute")}
    )
    # Some names, such as the `xsi:type` values, are declared only in ISO's schema, so also accept those in the output.
    output_names = set(re.findall(r"\w+", mp7gen.to_xml(make_full_description()).decode()))
    assert documented_names - schema_names - output_names == set()


def test_documented_terms_criteria_and_limits_match_the_code():
    for criteria, (_, terms) in profile.DECOMPOSITIONS.items():
        (row,) = [line for line in PAGE_TEXT.splitlines() if line.startswith(f"| `{criteria}` |")]
        assert [term for term in terms if f"`{term}`" not in row] == []
    expected_strings = (
        profile.NAMESPACE,
        profile.STRUCTURAL_TERM_PREFIX,
        profile.FINGERPRINT_MEDIA_TYPE,
        profile.HISTOGRAMS_MEDIA_TYPE,
        f"format version {profile.FORMAT_VERSION}.",
        f"{HISTOGRAM_BINS} little-endian 16-bit counts out of {HISTOGRAM_TOTAL:,}",
    )
    assert [expected for expected in expected_strings if expected not in PAGE_TEXT] == []
    limits_text = (Path(__file__).parents[2] / "docs/limits.md").read_text(encoding="utf-8")
    limits = document.MAX_XML_BYTES // 2**20, document.MAX_TAG_COUNT, document.MAX_DEPTH, document.MAX_TEXT_BYTES
    assert [limit for limit in limits if f" {limit:,} " not in limits_text] == []


def test_documented_example_is_valid_and_readable():
    data = mp7gen.to_xml(make_description_with_cuts([0, 9])).replace(b':shot"/>', b':shot"/>' + EXAMPLE_XML.encode())
    assert mp7gen.validate(data) == []
    assert mp7gen.read(data).shots[0].title == "The harbour at dawn"
