"""Test reading mp7gen's own documents, including reformatted and manually edited ones."""

import re
from dataclasses import replace

import pytest
from lxml import etree

import mp7gen
from mp7gen.errors import DescriptionError
from mp7gen.export.results.outline_json import render_outline_json
from mp7gen.export.results.outline_text import render_outline_text
from tests.mpeg7.examples import make_description_with_cuts, make_full_description
from tests.mpeg7.read.xml_fragments import (
    MP7GEN_XML,
    build_document,
    format_annotation,
    format_decomposition,
    format_segment,
    format_time,
    get_time_ranges,
    read_and_check_round_trip,
)


def add_namespace_prefixes(text):
    text = re.sub(r"<(/?)(?=[A-Z])", r"<\1m:", text).replace("xmlns=", "xmlns:m=").replace('xsi:type="', 'xsi:type="m:')
    return text.replace("xsi:", "i:").replace("xmlns:xsi", "xmlns:i")


def format_indented_xml(text):
    root = etree.fromstring(text.encode())
    etree.indent(root, "\t")
    return etree.tostring(root)


@pytest.mark.parametrize(
    "data",
    [
        pytest.param(MP7GEN_XML.encode("utf-8-sig"), id="byte-order mark"),
        pytest.param(MP7GEN_XML.replace("\n", "\r\n").encode(), id="CRLF"),
        pytest.param(MP7GEN_XML.replace("UTF-8", "UTF-16").encode("utf-16"), id="UTF-16"),
        pytest.param(MP7GEN_XML.encode("utf-16"), id="UTF-16, still declared as UTF-8"),
        pytest.param(b"\xfe\xff" + MP7GEN_XML.replace("UTF-8", "UTF-16").encode("utf-16-be"), id="UTF-16BE"),
        pytest.param(
            MP7GEN_XML.replace("UTF-8", "windows-1252").encode("cp1252", "xmlcharrefreplace"), id="Windows-1252"
        ),
        pytest.param(MP7GEN_XML.replace("UTF-8", "Shift_JIS").encode("shift_jis", "xmlcharrefreplace"), id="Shift JIS"),
        pytest.param(add_namespace_prefixes(MP7GEN_XML).encode(), id="prefix"),
        pytest.param(format_indented_xml(MP7GEN_XML), id="indented"),
        pytest.param(re.sub(r">\s+<", "><", MP7GEN_XML).encode(), id="one line"),
        pytest.param(MP7GEN_XML.replace("Quay", "Q<!-- c -->u<?p i?><![CDATA[ay]]>").encode(), id="comments"),
        pytest.param(re.sub(r"(<MediaData64>.{76})", r"\1\n   ", MP7GEN_XML).encode(), id="wrapped base64"),
        pytest.param(MP7GEN_XML.replace("<Mpeg7", "<!DOCTYPE Mpeg7>\n<Mpeg7").encode(), id="doctype"),
    ],
)
def test_encoding_and_formatting_do_not_change_the_result(data):
    assert mp7gen.read(data) == make_full_description()
    assert mp7gen.validate(data) == []


def test_manual_annotations_on_any_segment_are_read_and_valid():
    added_xml = (
        '<CreationInformation><Creation><Title type="alternative">B</Title><Title xml:lang="fr">A</Title>'
        "<Abstract><FreeTextAnnotation>C</FreeTextAnnotation></Abstract></Creation></CreationInformation>"
        '<TextAnnotation type="content"><KeywordAnnotation><Keyword>D</Keyword><Keyword>E</Keyword></KeywordAnnotation>'
        "<StructuredAnnotation><Who><Name>F</Name></Who></StructuredAnnotation></TextAnnotation>"
    )
    text = mp7gen.to_xml(make_description_with_cuts([0, 50])).decode()
    data = re.sub(r'2027:(?!video)\w+"/>', lambda term_match: term_match[0] + added_xml, text).encode()
    assert mp7gen.validate(data) == []
    scene = mp7gen.read(data).scenes[0]
    shot = scene.children[0]
    assert (scene.title, scene.annotations) == (shot.title, shot.annotations) == ("A", tuple("BCDEF"))
    assert shot.keyframes[0].annotations == shot.micro_segments[0].annotations == tuple("ABCDEF")


def test_misplaced_annotation_is_read_and_reported():
    valid_xml = mp7gen.to_xml(make_description_with_cuts([0, 50]))
    data = valid_xml.replace(b"</Video>", format_annotation("late").encode() + b"</Video>")
    assert mp7gen.read(data).metadata.annotations == ("late",)
    assert [violation.element for violation in mp7gen.validate(data)] == ["TextAnnotation"]


def test_manually_added_decomposition_only_adds_a_track():
    added_xml = format_decomposition(format_segment(format_annotation("gulls"), format_time(7, 1)), criteria="sounds")
    description = mp7gen.read(MP7GEN_XML.replace("</Video>", added_xml + "</Video>").encode())
    *original_tracks, added_track = description.tracks
    assert (added_track.kind, get_time_ranges(added_track.cues), added_track.cues[0].text) == (
        "notes",
        [(7, 8)],
        "gulls",
    )
    assert replace(description, tracks=tuple(original_tracks)) == make_full_description()


def test_cuts_are_not_gradual_transitions():
    shots = format_decomposition(
        format_segment(format_time(0, 4)), format_segment(format_time(4, 4)), criteria="cut detection"
    )
    labelled_cut = format_segment('<StructuralUnit href="urn:a:vis.transition.cut"/>', format_time(4, 1))
    zero_duration_cut = format_segment(format_time(4, 0))
    transitions = format_decomposition(labelled_cut, zero_duration_cut, criteria="transitions")
    description = read_and_check_round_trip(build_document(shots + transitions))
    assert (get_time_ranges(description.shots), description.transitions) == ([(0, 4), (4, 8)], ())


def test_maximum_nesting_depth_is_read_and_exported():
    nested_xml = format_time(0, 1)
    for _ in range(124):
        nested_xml = format_time(0, 1) + format_decomposition(format_segment(nested_xml))
    description = mp7gen.read(build_document(nested_xml))
    assert len(description.shots) == 1
    assert render_outline_json(description).count(b'"group"') == 122
    assert render_outline_text(description).count(b"group-") == 122


def test_later_format_version_is_rejected_only_for_mp7gen_documents():
    for function in mp7gen.read, mp7gen.validate:
        with pytest.raises(DescriptionError, match=r"format version 5.*upgrade"):
            function(MP7GEN_XML.replace("<Version>4<", "<Version>5<").encode())
    header = b"<DescriptionMetadata><Version>7</Version></DescriptionMetadata><Description>"
    assert mp7gen.read(build_document(format_time(0, 5)).replace(b"<Description>", header)).span.duration == 5


def test_corrupt_fingerprint_raises_an_error():
    with pytest.raises(DescriptionError, match=r":\d+: the fingerprint is corrupt"):
        mp7gen.read(MP7GEN_XML.replace("<MediaData64>", "<MediaData64>*", 1).encode())
