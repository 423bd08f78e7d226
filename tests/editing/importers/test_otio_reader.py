"""Test reading OpenTimelineIO files. `test_timeline_oracle.py` compares the reader with the library."""

import json
from dataclasses import replace

import pytest

import mp7gen
from mp7gen.editing.importers.otio_reader import is_otio, read_video_clips
from mp7gen.errors import OptionError
from tests.editing.importers.otio_examples import (
    make_clip,
    make_container,
    make_editor_collection,
    make_range,
    make_reference,
    make_timeline,
)
from tests.store.builders import make_description, make_shot


def encode_timeline(*clips):
    return json.dumps(make_timeline(make_container("Track.1", *clips, kind="Video"))).encode()


def test_video_clips_are_found_in_every_container_and_schema_version():
    assert [clip[:5] for clip in read_video_clips(json.dumps(make_editor_collection()).encode())] == [
        ("active reference", "reel.mov", (10, 25), (30, 25), None),
        ("whole media", "reel.mov", (900_000, 25), (900_250, 25), (900_000, 25)),
        ("nested", "", (100, 50), (148, 50), None),
        ("shared reference", "reel.mov", (900_000, 25), (900_250, 25), (900_000, 25)),
        ("disabled", "", (1.5, 25), (3.5, 25), None),
        ("in a bin", "", (0, 25), (1, 25), None),
    ]


@pytest.mark.parametrize("literal", ["Inf", "-Inf", "Infinity", "NaN", "-NaN", pytest.param("9" * 5000, id="long")])
def test_unusual_numbers_are_accepted_in_metadata_and_unchanged_in_strings(literal):
    data = encode_timeline(make_clip(f'a" {literal}', make_range(0, 1), metadata={"gain": "PLACEHOLDER"}))
    (clip,) = read_video_clips(data.replace(b'"PLACEHOLDER"', literal.encode()))
    assert clip.name == f'a" {literal}'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_file_is_recognized_in_any_key_order_and_unicode_encoding(encoding):
    clip = dict(reversed(make_clip("Été", make_range(0, 1)).items()))
    data = json.dumps(clip, ensure_ascii=False).encode(encoding)
    assert is_otio(data)
    assert read_video_clips(data)[0].name == "Été"
    assert not is_otio('id,start,title\nshot-1,0,"OTIO_SCHEMA"'.encode(encoding))


INVALID_DATA_BY_ERROR = {
    "JSON syntax error on line 2": b'{"OTIO_SCHEMA":\n',
    "byte 17 is not valid UTF-8": b'{"OTIO_SCHEMA": "\xe9"}',
    "nested too deeply": b'{"OTIO_SCHEMA": "Stack.1", "children": [' * 500_000,
    "tracks must be an object, got nothing": b'{"OTIO_SCHEMA": "Timeline.1"}',
    "top-level value must be a timeline or a part of one, got the schema 'Gap'": b'{"OTIO_SCHEMA": "Gap.1"}',
    "OTIO_SCHEMA must be a name and a version": b'{"OTIO_SCHEMA": "Timeline"}',
    "must be Clip.2 or older, got Clip.3": encode_timeline({"OTIO_SCHEMA": "Clip.3"}),
    "got the schema 'Klip'": encode_timeline({"OTIO_SCHEMA": "Klip.1"}),
    "tracks.children[0].children[1] must be an object, got 'x'": encode_timeline({"OTIO_SCHEMA": "Gap.1"}, "x"),
    "must have a source_range": encode_timeline(make_clip("a", None, make_reference("a.mov"))),
    "name must be a string, got []": encode_timeline(make_clip([], make_range(0, 1))),
    "start_time.rate must be a number from 0.001 to 1e+12, got 0": encode_timeline(make_clip("a", make_range(0, 1, 0))),
    "duration.value must be a number": encode_timeline(make_clip("a", make_range(0, float("nan")))),
    "got '5'": encode_timeline(make_clip("a", make_range("5", 1))),
    "id must be the OTIO_REF_ID of a media reference": encode_timeline(
        make_clip("a", make_range(0, 1), {"OTIO_SCHEMA": "SerializableObjectRef.1", "id": "x"})
    ),
}


@pytest.mark.parametrize("expected_error", INVALID_DATA_BY_ERROR)
def test_invalid_file_raises_an_error_that_names_the_field(expected_error):
    with pytest.raises(OptionError) as error_info:
        read_video_clips(INVALID_DATA_BY_ERROR[expected_error])
    assert expected_error in str(error_info.value)


def test_nesting_beyond_the_recursion_limit_is_read_and_its_errors_stay_short():
    def nest_in_stacks(item):
        return b'{"OTIO_SCHEMA": "Stack.1", "children": [' * 1100 + json.dumps(item).encode() + b"]}" * 1100

    assert len(read_video_clips(nest_in_stacks(make_clip("a", make_range(0, 1))))) == 1
    with pytest.raises(OptionError, match=r"^invalid OTIO: \.\.\.\S{,150} must be an object, got 'x'$"):
        read_video_clips(nest_in_stacks("x"))


@pytest.mark.parametrize(
    "clip",
    [
        make_clip("Quay", make_range(900_050, 25), make_reference("reel.mov", make_range(900_000, 250))),
        make_clip("Quay", make_range(100, 50, rate=50), make_reference("reel.mov", make_range(0, 250))),
        make_clip("Quay", make_range(900_050, 25)),
        make_clip("Quay", make_range(50, 25)),
    ],
    ids=["media timecode", "mixed rates", "source timecode", "frame index"],
)
def test_applied_clip_becomes_a_shot_however_its_frames_are_counted(tmp_path, clip):
    description = make_description("reel.mov", [make_shot(1, 0, 2, 0), make_shot(2, 2, 4, 1)])
    description = replace(description, media=replace(description.media, start_timecode="10:00:00:00"))
    mp7gen.write(description, tmp_path / "reel.xml")
    (tmp_path / "cut.otio").write_bytes(encode_timeline(clip))
    shots = mp7gen.edit(tmp_path / "reel.xml", "apply", tmp_path / "cut.otio").shots
    assert [(shot.span.start, shot.title) for shot in shots] == [(0, None), (2, "Quay"), (3, None)]


@pytest.mark.parametrize(
    "first_clip",
    [
        make_clip("shot-1", make_range(0, 12, rate=12), make_reference("other.mov")),
        make_clip("shot-1", make_range(0, 2, rate=1), make_reference("reel.mov")),
    ],
    ids=["another video", "whole seconds"],
)
def test_rate_of_the_first_clip_does_not_round_later_clips(tmp_path, first_clip):
    mp7gen.write(make_description("reel.mov", [make_shot(1, 0, 2, 0), make_shot(2, 2, 4, 1)]), tmp_path / "reel.xml")
    (tmp_path / "cut.otio").write_bytes(encode_timeline(first_clip, make_clip("shot-2", make_range(50, 13))))
    shots = mp7gen.edit(tmp_path / "reel.xml", "apply", tmp_path / "cut.otio").shots
    assert [shot.span.start * 25 for shot in shots] == [0, 50, 63]


@pytest.mark.parametrize(("frame_count", "expected_starts"), [(55, [0, 2]), (200, [0])])
def test_clip_that_starts_before_the_video_keeps_the_first_shot(tmp_path, frame_count, expected_starts):
    mp7gen.write(make_description("reel.mov", [make_shot(1, 0, 2, 0), make_shot(2, 2, 4, 1)]), tmp_path / "reel.xml")
    (tmp_path / "cut.otio").write_bytes(encode_timeline(make_clip("shot-1", make_range(-5, frame_count))))
    shots = mp7gen.edit(tmp_path / "reel.xml", "apply", tmp_path / "cut.otio").shots
    assert [shot.span.start for shot in shots] == expected_starts
