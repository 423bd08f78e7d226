"""Build small MPEG-7 documents for the reader's tests."""

from dataclasses import replace

import mp7gen
from mp7gen.mpeg7 import profile
from tests.mpeg7.examples import make_full_description

MP7GEN_XML = mp7gen.to_xml(make_full_description()).decode()
COLOR_LAYOUT_XML = (
    '<VisualDescriptor xsi:type="m:ColorLayoutType"><YDCCoeff>1</YDCCoeff>'
    "<CbDCCoeff>2</CbDCCoeff><CrDCCoeff>3</CrDCCoeff>"
    "<YACCoeff2>4 5 </YACCoeff2><CbACCoeff2>6 7</CbACCoeff2><CrACCoeff2>8 9</CrACCoeff2></VisualDescriptor>"
)


def build_document(content, content_tag="Video", namespace=profile.NAMESPACE_2001, attributes=""):
    return (
        f'<Mpeg7 xmlns="{namespace}" xmlns:xsi="{profile.XSI_NAMESPACE}"><Description><MultimediaContent>'
        f"<{content_tag} {attributes}>{content}</{content_tag}></MultimediaContent></Description></Mpeg7>"
    ).encode()


def format_time(start_seconds, duration_seconds=None):
    duration = "" if duration_seconds is None else f"<MediaDuration>PT{duration_seconds}S</MediaDuration>"
    return f"<MediaTime><MediaTimePoint>T00:00:{start_seconds:02}</MediaTimePoint>{duration}</MediaTime>"


def format_segment(*content, tag="VideoSegment", **attributes):
    attributes_xml = " ".join(f'{key}="{value}"' for key, value in attributes.items())
    return f"<{tag} {attributes_xml}>{''.join(content)}</{tag}>"


def format_decomposition(*segments, **attributes):
    return format_segment(*segments, tag="TemporalDecomposition", **attributes)


def format_annotation(text):
    return f"<TextAnnotation><FreeTextAnnotation>{text}</FreeTextAnnotation></TextAnnotation>"


def get_time_ranges(segments):
    return [(segment.span.start, segment.span.end_exclusive) for segment in segments]


def read_and_check_round_trip(data):
    """Read `data`, and assert that the description is written as valid XML that reads back equal."""
    description = mp7gen.read(data)
    rewritten_xml = mp7gen.to_xml(replace(description, originals=()))
    assert mp7gen.validate(rewritten_xml) == []
    assert mp7gen.read(rewritten_xml) == mp7gen.read(mp7gen.to_xml(description)) == description
    return description
