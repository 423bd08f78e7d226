"""Test that a randomly corrupted document is either read or rejected with an `Mp7genError`."""

import random
from contextlib import suppress
from copy import deepcopy

import pytest
from lxml import etree

import mp7gen
from mp7gen.errors import Mp7genError
from mp7gen.export.results.outline_json import render_outline_json
from mp7gen.export.results.outline_text import render_outline_text
from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.document import parse_xml
from tests.mpeg7.read.xml_fragments import MP7GEN_XML

FUZZ_VALUES = ("", "0", "-1", "1e99", "nan", "9" * 50, "٣", "T00:00:03", "PT0S", "PT1N0F", "../..", "video", "a b", "%")
FUZZ_TAGS = (
    "VideoSegment",
    "StillRegion",
    "MediaRelTimePoint",
    "MediaIncrDuration",
    "MediaSourceDecomposition",
    "Image",
)


def make_corrupt_document(data, rng):
    """Return `data` with a few elements randomly removed, copied, renamed or given unusual values."""
    root = parse_xml(data)
    for _ in range(rng.randint(1, 6)):
        elements = list(root.iter())[1:] or [etree.SubElement(root, "Video")]
        element_by_tag = {candidate.tag: candidate for candidate in rng.sample(elements, len(elements))}
        element, other_element = rng.choices(list(element_by_tag.values()), k=2)
        mutation = rng.choice(["remove", "copy", "rename", "set text", "set attribute", "strip tag", "set terms"])
        if mutation == "remove":
            element.getparent().remove(element)
        elif mutation == "copy":
            other_element.insert(0, deepcopy(element))
        elif mutation == "rename":
            element.tag = rng.choice([other_element.tag, *FUZZ_TAGS])
        elif mutation == "set text":
            element.text = rng.choice([other_element.text, *FUZZ_VALUES])
        elif mutation == "set attribute":
            element.set(rng.choice([*element.keys(), "mediaTimeBase", "mediaTimeUnit"]), rng.choice(FUZZ_VALUES))
        elif mutation == "strip tag":
            etree.strip_elements(root, element.tag)
        else:
            for unit in root.iter("{*}StructuralUnit"):
                if rng.random() < 0.2:
                    prefix = rng.choice(["", profile.STRUCTURAL_TERM_PREFIX])
                    unit.set("href", prefix + rng.choice(["shot", "scene", "keyframe", "fade", "x"]))
    return etree.tostring(root)


def check_corrupt_document(data):
    """Assert that reading and exporting `data` raise nothing but `Mp7genError`. Return whether it could be read."""
    try:
        mp7gen.validate(data)
        description = mp7gen.read(data)
    except Mp7genError:
        return False
    assert render_outline_text(description)
    assert render_outline_json(description)
    with suppress(Mp7genError):
        assert mp7gen.to_xml(description)
    for export_format in ("csv", "vtt", "opencast", "edl"):
        with suppress(Mp7genError):
            assert mp7gen.export_as(description, export_format)
    return True


@pytest.mark.slow
def test_corrupt_elements_give_a_result_or_mp7gen_error():
    rng = random.Random(7)
    sources = MP7GEN_XML.encode(), MP7GEN_XML.replace("mp7gen", "other").encode()
    readable_flags = [check_corrupt_document(make_corrupt_document(rng.choice(sources), rng)) for _ in range(60)]
    assert 30 < sum(readable_flags) < 60


@pytest.mark.slow
def test_corrupt_bytes_give_a_result_or_mp7gen_error():
    rng = random.Random(7)
    readable_flags = []
    for _ in range(150):
        data = bytearray(MP7GEN_XML.encode())
        data[rng.randrange(len(data))] = rng.randrange(256)
        truncated_length = rng.choice([None, None, rng.randrange(len(data))])
        readable_flags.append(check_corrupt_document(bytes(data[:truncated_length])))
    assert 0 < sum(readable_flags) < 150
