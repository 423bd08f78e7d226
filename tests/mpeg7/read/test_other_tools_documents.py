"""Test reading the MPEG-7 documents of other tools."""

from fractions import Fraction

import pytest

import mp7gen
from mp7gen.errors import DescriptionError
from mp7gen.model import CameraMove, ColorLayout, DominantColor, Motion, ScalableColor, Span, TransitionKind
from mp7gen.mpeg7 import profile
from mp7gen.mpeg7.document import parse_xml
from mp7gen.mpeg7.read.content_elements import NotMpeg7Error
from mp7gen.mpeg7.read.description_reader import read_parsed_document
from tests.mpeg7.read.xml_fragments import (
    COLOR_LAYOUT_XML,
    build_document,
    format_annotation,
    format_decomposition,
    format_segment,
    format_time,
    get_time_ranges,
    read_and_check_round_trip,
)


@pytest.mark.parametrize("namespace", [*profile.NAMESPACES, ""])
@pytest.mark.parametrize(("content_tag", "tag"), [("Video", "VideoSegment"), ("AudioVisual", "AudioVisualSegment")])
def test_flat_segment_list_is_read_as_one_scene_of_shots(namespace, content_tag, tag):
    shots = format_decomposition(
        format_segment(format_time(4, 2), tag=tag),
        format_segment(format_annotation("first"), format_time(0, 3), tag=tag, id="a"),
    )
    description = read_and_check_round_trip(build_document(format_time(0, 9) + shots, content_tag, namespace))
    assert get_time_ranges(description.shots) == [(0, 3), (4, 6)]
    assert [(shot.id, shot.annotations) for shot in description.shots] == [("a", ("first",)), ("shot-1", ())]
    assert (len(description.scenes), description.span) == (1, Span(0, 9))


def test_trecvid_subshots_and_keyframes_are_read():
    point = "<MediaTime><MediaTimePoint>T00:00:16:4484F30000</MediaTimePoint></MediaTime>"
    subshots = (
        format_segment(format_time(10, 1), id="shot1_2_1"),
        format_segment(format_time(11, 9), format_decomposition(format_segment(point, id="shot1_2_NRKF_1"))),
    )
    keyframe = format_segment(format_time(5), id="shot1_1_RKF")
    shots = format_decomposition(
        format_segment(format_time(0, 10), format_decomposition(keyframe), id="shot1_1"),
        format_segment(format_time(10, 10), format_decomposition(*subshots), id="shot1_2"),
    )
    first_shot, second_shot = read_and_check_round_trip(build_document(shots)).shots
    assert get_time_ranges(first_shot.keyframes) == [(5, 5)]
    assert get_time_ranges(second_shot.micro_segments) == [(10, 11), (11, 20)]
    assert second_shot.keyframes[0].span.start == Fraction(484 * 1001, 30000)


@pytest.mark.parametrize(
    ("notation", "expected"),
    [
        ("<MediaRelTimePoint>PT2S</MediaRelTimePoint><MediaDuration>PT1S</MediaDuration>", (12, 13)),
        ("<MediaRelTimePoint>T00:00:02:500F1000</MediaRelTimePoint><MediaDuration>PT1S</MediaDuration>", (12.5, 13.5)),
        ('<MediaRelTimePoint mediaTimeBase="../../../../MediaLocator[1]">PT22S</MediaRelTimePoint>', (22, 40)),
        ('<MediaRelTimePoint mediaTimeBase="../../../../MediaTime">PT2S</MediaRelTimePoint>', (22, 40)),
        ('<MediaRelTimePoint timeBase="../../">PT2S</MediaRelTimePoint>', (22, 40)),
        (
            '<MediaRelTimePoint mediaTimeBase="/m:Mpeg7/Description[1]/MultimediaContent/Video">'
            "PT12S</MediaRelTimePoint>",
            (22, 40),
        ),
        ("<MediaRelIncrTimePoint>300</MediaRelIncrTimePoint><MediaIncrDuration>50</MediaIncrDuration>", (22, 24)),
        (
            '<MediaTimePoint>T00:00:21</MediaTimePoint><MediaIncrDuration mediaTimeUnit="PT1N2F">3</MediaIncrDuration>',
            (21, 22.5),
        ),
    ],
)
def test_relative_and_incremental_times_are_resolved(notation, expected):
    scene = format_segment(
        format_time(20, 20),
        format_decomposition(format_segment(f"<MediaTime>{notation}</MediaTime>"), criteria="shots"),
    )
    data = build_document(format_time(10, 40) + format_decomposition(scene), attributes='mediaTimeUnit="PT1N25F"')
    assert get_time_ranges(read_and_check_round_trip(data).shots) == [expected]


def test_dated_time_points_continue_past_midnight():
    time_points = "2001-12-31T23:59:59", "2002-01-01T00:00:01"
    shots = [
        format_segment(f"<MediaTime><MediaTimePoint>{time_point}</MediaTimePoint></MediaTime>")
        for time_point in time_points
    ]
    description = read_and_check_round_trip(build_document(format_decomposition(*shots)))
    assert get_time_ranges(description.shots)[0] == (86399, 86401)


def test_time_points_without_durations_start_shots():
    shots = format_decomposition(format_segment(format_time(0)), format_segment(format_time(4)))
    description = read_and_check_round_trip(build_document(format_time(0, 9) + shots))
    assert get_time_ranges(description.shots) == [(0, 4), (4, 9)]


@pytest.mark.parametrize(
    ("notation", "expected_cause"),
    [
        ("<MediaTimePoint>noon</MediaTimePoint>", "MediaTimePoint: 'noon' is not a time point"),
        ("<MediaRelIncrTimePoint>3</MediaRelIncrTimePoint>", "MediaRelIncrTimePoint: there is no mediaTimeUnit"),
        ("<MediaDuration>-PT1S</MediaDuration>", "MediaDuration: a duration cannot be negative"),
    ],
)
def test_invalid_time_raises_an_error(notation, expected_cause):
    with pytest.raises(DescriptionError, match=f":2: {expected_cause}"):
        mp7gen.read(build_document(format_decomposition(format_segment(f"\n<MediaTime>{notation}</MediaTime>"))))


def test_parallel_decompositions_are_merged():
    video_xml = format_segment(
        format_decomposition(
            format_segment(format_time(0, 4)),
            format_segment(format_time(4, 4)),
            format_segment(format_time(8, 2)),
            criteria="visual shots",
        ),
        format_decomposition(
            format_segment("<MediaTimePoint>T00:00:05</MediaTimePoint>", COLOR_LAYOUT_XML, tag="StillRegion")
        ),
        format_decomposition(
            format_segment('<StructuralUnit href="urn:a:3"><Name>Dissolve</Name></StructuralUnit>', format_time(3, 2))
        ),
        format_decomposition(
            format_segment(format_annotation("news"), format_time(0, 8)),
            format_segment(format_time(8, 2)),
            criteria="stories",
        ),
    )
    audio_xml = format_segment(
        format_decomposition(format_segment(format_annotation("hello"), format_time(9, 1), tag="AudioSegment")),
        tag="AudioSegment",
    )
    sources_xml = format_segment(audio_xml, video_xml, tag="MediaSourceDecomposition")
    description = read_and_check_round_trip(build_document(format_time(0, 10) + sources_xml, "AudioVisual"))
    assert [(scene.annotations, get_time_ranges(scene.children)) for scene in description.scenes] == [
        (("news",), [(0, 4), (4, 8)]),
        ((), [(8, 10)]),
    ]
    assert description.shots[1].keyframes[0].color_layout == ColorLayout((1, 4, 5), (2, 6, 7), (3, 8, 9))
    assert [(track.kind, get_time_ranges(track.cues), track.cues[0].text) for track in description.tracks] == [
        ("speech", [(9, 10)], "hello")
    ]
    assert description.get_shot_openings()[description.shots[1].id].kind is TransitionKind.DISSOLVE


def test_descriptors_on_a_shot_become_its_keyframe_and_micro_segments():
    moves = [
        f"<Segment>{format_time(start, 2)}<AmountOfMotion>{amount}</AmountOfMotion></Segment>"
        for start, amount in ((0, "<TrackLeft>10</TrackLeft>"), (2, "<Fixed/>"))
    ]
    descriptors = (
        f'<VisualDescriptor xsi:type="CameraMotionType">{"".join(moves)}</VisualDescriptor>'
        '<VisualDescriptor xsi:type="EdgeHistogramType"><BinCounts>1 2 3</BinCounts></VisualDescriptor>'
        '<VisualDescriptor xsi:type="DominantColorType"><Values><Percentage>9</Percentage>'
        "<ColorValueIndex>31 0 16</ColorValueIndex></Values></VisualDescriptor>"
        '<VisualDescriptor xsi:type="ScalableColorType" NumberOfCoefficients="0" NumberOfBitplanesDiscarded="5">'
        f"<Coefficients>{'-7 ' * 16}</Coefficients></VisualDescriptor>"
    )
    shot_xml = format_segment(format_time(0, 4), descriptors)
    (shot,) = read_and_check_round_trip(build_document(format_decomposition(shot_xml))).shots
    assert [micro_segment.moves for micro_segment in shot.micro_segments] == [
        (CameraMove(Motion.PAN_LEFT, 127, 10),),
        (CameraMove(Motion.FIXED, 127),),
    ]
    (keyframe,) = shot.keyframes
    assert keyframe.dominant_color == DominantColor(0, ((9, 255, 0, 132),))
    assert keyframe.scalable_color == ScalableColor((-7,) * 16, 6)
    assert keyframe.edge_histogram is None


def test_invalid_or_duplicate_ids_are_replaced_in_model_and_xml():
    shots = [format_segment(format_time(0, 1), id=segment_id) for segment_id in ("1", "video", "shot-1", "shot-1")]
    root = parse_xml(build_document(format_decomposition(*shots)))
    ids = [shot.id for shot in read_parsed_document(root, "a").shots]
    assert ids == ["shot-2", "shot-3", "shot-1", "shot-4"]
    assert [element.get("id") for element in root.iter("{*}VideoSegment")] == ids


def test_mpeg7_inside_a_wrapper_element_is_read():
    assert mp7gen.read(b"<mets><xmlData>" + build_document(format_time(0, 7)) + b"</xmlData></mets>").span.duration == 7


def test_document_without_usable_content_raises_an_error():
    with pytest.raises(DescriptionError, match="nothing of use"):
        mp7gen.read(b"<Mpeg7/>")
    with pytest.raises(NotMpeg7Error, match="root element is <Clip>"):
        mp7gen.read(b"<Clip><Video/></Clip>")


@pytest.mark.parametrize(
    ("name", "expected_seconds", "expected_shot_count", "get_value", "expected"),
    [
        ("opencast-segments", "144.554", 5, lambda description: description.shots[4].span.start, Fraction("19.272")),
        ("opencast-keywords", "5400", 2, lambda description: description.shots[0].annotations[4], "Géri"),
        ("opencast-captions", "63.42", 25, lambda description: description.shots[1].span.start, Fraction("5.089")),
        ("iso-draft-soccer-monster", "80.1", 8, lambda description: description.metadata.identifier, "MPEG7.V16"),
        ("iso-draft-visual-cameramotion", "0", 1, lambda description: len(description.shots[0].micro_segments), 3),
        ("m7tomd-skateboard", "120", 0, lambda description: description.metadata.date, "1994-02-12"),
        ("mediainfo-mp4-ntsc", "2", 0, lambda description: description.media.frame_rate, Fraction(30000, 1001)),
        ("mediainfo-mxf-timecode", "1", 0, lambda description: description.media.start_timecode, "10:00:00:00"),
        ("mediainfo-mkv-two-audio", "1", 0, lambda description: description.media.has_audio, True),
        (
            "libmpeg7-colorlayout",
            "0",
            1,
            lambda description: description.shots[0].keyframes[0].color_layout.cr,
            (56, 15, 17),
        ),
        (
            "libmpeg7-dominantcolor",
            "0",
            1,
            lambda description: description.shots[0].keyframes[0].dominant_color.colours[0],
            (9, 176, 91, 46),
        ),
        (
            "libmpeg7-scalablecolor",
            "0",
            1,
            lambda description: len(description.shots[0].keyframes[0].scalable_color.coefficients),
            256,
        ),
    ],
)
def test_real_files_of_other_tools_are_read(
    shared_directory, name, expected_seconds, expected_shot_count, get_value, expected
):
    description = read_and_check_round_trip(shared_directory / f"mpeg7/other-tools/{name}.xml")
    assert (description.span, len(description.shots)) == (Span(0, Fraction(expected_seconds)), expected_shot_count)
    assert get_value(description) == expected


@pytest.mark.parametrize("name", ["opencast-empty-stub", "dvb-classification-scheme", "ffmpeg-video-signature"])
def test_real_files_without_usable_content_raise_an_error(shared_directory, name):
    with pytest.raises(DescriptionError, match=f"{name}.xml: nothing of use"):
        mp7gen.read(shared_directory / f"mpeg7/other-tools/{name}.xml")
