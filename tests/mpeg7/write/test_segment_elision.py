"""Test that eliding unchanged segments does not change the result of merging unknown content."""

import random
import re
from dataclasses import replace
from pathlib import Path

import pytest
from lxml import etree

import mp7gen
from mp7gen.errors import DescriptionError, LimitError
from mp7gen.model.segments import remove_segments
from mp7gen.mpeg7 import document
from mp7gen.mpeg7.write.description_writer import DescriptionWriter, to_xml
from mp7gen.mpeg7.write.segment_elision import merge_unknown_content
from mp7gen.mpeg7.write.xml_renderer import render_xml
from tests.mpeg7.write.test_changed_parts import edit_description, serialize_without_reuse

SAMPLE_XML = (Path(__file__).parents[3] / "samples" / "tour.mp4.xml").read_bytes()
KEYFRAME = rb'(?s)<VideoSegment( id="shot-\d+\.key-1")>(.*?</VideoSegment>)'
# Each is a pattern, and the replacement of one of its matches.
MUTATIONS = {
    "comment before a keyframe": (KEYFRAME, rb"<!-- checked -->\g<0>"),
    "attribute of a keyframe": (KEYFRAME, rb'<VideoSegment\1 reel="2">\2'),
    "element in a keyframe": (KEYFRAME, rb'<VideoSegment\1><a:Barcode xmlns:a="urn:a" id="b1">7</a:Barcode>\2'),
    "earlier version in a comment": (KEYFRAME, rb'<!-- \g<0> --><VideoSegment reel="2"\1><Mosaic/>\2'),
    "keyframe without an id": (KEYFRAME, rb'<VideoSegment reel="2">\2'),
    "wrapper": (
        rb"(?s)<Mpeg7 .*</Mpeg7>",
        rb'<a:mets xmlns:a="urn:a" xmlns:m="urn:mpeg:mpeg7:schema:2004">\g<0></a:mets>',
    ),
}


@pytest.mark.parametrize("mutation", MUTATIONS)
def test_edits_give_the_same_bytes_and_description_as_without_elision(mutation):
    rng, (pattern, replacement), writer = random.Random(mutation), MUTATIONS[mutation], DescriptionWriter()
    match = rng.choice(list(re.finditer(pattern, SAMPLE_XML)))
    description = mp7gen.read(SAMPLE_XML[: match.start()] + match.expand(replacement) + SAMPLE_XML[match.end() :])
    for edit_arguments in ("title", "shot-2", "Quay"), ("join", "shot-3"):
        edited = edit_description(description, *edit_arguments)
        xml, description = writer.serialize_and_read(edited)
        assert xml == serialize_without_reuse(edited) != render_xml(edited)
        assert description == mp7gen.read(xml)


def test_unchanged_keyframes_are_elided_unless_they_receive_unknown_content():
    description = mp7gen.read(SAMPLE_XML.replace(b'id="shot-1.key-1"', b'id="shot-1.key-1" reel="2"'))
    original = description.originals[0]._replace(id_mapping={"shot-1.key-1": "shot-2.key-1"})
    target_xml = render_xml(remove_segments(description, {"shot-1.key-1"}))
    merged = merge_unknown_content(target_xml, [original], [render_xml(description)], "the test")
    assert b'id="shot-2.key-1" reel="2"' in merged.xml
    assert "shot-3.key-1" in merged.elided_ids
    assert mp7gen.read(merged.get_reduced_xml()) == remove_segments(mp7gen.read(merged.xml), merged.elided_ids)


def test_an_invalid_value_is_refused_in_a_document_with_unknown_content():
    description = mp7gen.read(SAMPLE_XML.replace(b"<MediaTime>", b"<!-- checked --><MediaTime>", 1))
    scenes = replace(description.scenes[0], confidence=2.0), *description.scenes[1:]
    with pytest.raises(DescriptionError, match="Confidence"):
        to_xml(replace(description, scenes=scenes))


def test_a_nested_declaration_of_a_prefix_does_not_change_its_namespace_elsewhere():
    xml = SAMPLE_XML.replace(b"<Mpeg7 ", b'<Mpeg7 xmlns:ns2="urn:outer" ')
    for start_tag_end, descriptor in (
        (b'id="shot-1.key-1">', b'<VisualDescriptor xsi:type="ns2:Grain"/>'),
        (b'id="shot-2.key-1">', b'<VisualDescriptor xmlns:ns2="urn:inner" xsi:type="ns2:Scratch"/>'),
    ):
        xml = xml.replace(start_tag_end, start_tag_end + descriptor)
    descriptors = etree.fromstring(to_xml(mp7gen.read(xml))).xpath("//*[starts-with(@*, 'ns2:')]")
    assert [descriptor.nsmap["ns2"] for descriptor in descriptors] == ["urn:outer", "urn:inner"]


def test_an_edit_is_refused_if_the_result_with_its_unknown_content_exceeds_the_size_limit(monkeypatch):
    xml = SAMPLE_XML.replace(b"<MediaTime>", b"<!-- %b --><MediaTime>" % (b"checked " * 1000), 1)
    monkeypatch.setattr(document, "MAX_XML_BYTES", len(xml))
    edited = edit_description(mp7gen.read(xml), "note", "shot-2", "Quay " * 100)
    with pytest.raises(LimitError, match="larger than the limit"):
        DescriptionWriter().serialize_and_read(edited)
