"""Test source timecode, recording dates and frame rates of tape, broadcast and film formats."""

import struct
from fractions import Fraction

import pytest

import mp7gen
from mp7gen.model import Span, TrackKind
from mp7gen.timecode import Timecode
from tests import synthetic_video
from tests.video import synthetic_streams
from tests.video.synthetic_streams import write_image_sequence

NTSC_RATE, FILM_RATE = Fraction(30000, 1001), Fraction(24000, 1001)


@pytest.fixture(scope="module")
def frames():
    return synthetic_video.make_three_shots()


def list_shot_timecodes(description):
    timecode = Timecode.of(description.media, description.span.start)
    return [timecode.at(shot.span.start) for shot in description.shots]


@pytest.fixture(scope="module")
def dv_tape(tmp_path_factory):
    path = tmp_path_factory.mktemp("tape") / "tape.dv"
    recordings = [
        (1, 30, "00:10:00:00", "2004-07-14T10:00:00"),
        (2, 15, "00:10:01:05", "2004-07-14T10:20:00"),
        (3, 15, "00:25:00:00", "1999-12-24T18:00:00"),
    ]
    data = bytearray(b"".join(synthetic_streams.write_dv(path, *recording) for recording in recordings))
    # Simulate a dropout: one frame has the wrong timecode and date.
    data[144000 * 9 : 144000 * 10] = data[144000 * 50 :][:144000]
    path.write_bytes(data)
    return path


def mark_as_remuxed(*values):
    """Return `values` as parameters with the `tools` marker, because `ffmpeg` writes their containers."""
    return [pytest.param(value, marks=pytest.mark.tools) for value in values]


@pytest.mark.parametrize("suffix", ["dv", *mark_as_remuxed("avi", "mov", "mkv", "mxf")])
def test_dv_timecodes_and_dates_are_read_in_any_container(dv_tape, suffix):
    description = mp7gen.describe(
        dv_tape
        if suffix == "dv"
        else synthetic_video.run_ffmpeg(
            "-i", dv_tape, "-map_metadata", -1, "-c", "copy", dv_tape.with_suffix(f".{suffix}")
        )
    )
    media = description.media
    assert (media.start_timecode, media.timecode_jumps) == ("00:10:00:00", ((Fraction(45, 25), "00:25:00:00"),))
    (track,) = description.tracks
    assert (track.kind, [(cue.span.start * 25, cue.span.end_exclusive * 25, cue.text) for cue in track.cues]) == (
        TrackKind.RECORDINGS,
        [(0, 30, "2004-07-14T10:00:00"), (30, 45, "2004-07-14T10:20:00"), (45, 60, "1999-12-24T18:00:00")],
    )


def test_a_clock_that_was_never_set_gives_no_date_and_midnight_is_no_jump(tmp_path):
    synthetic_streams.write_dv(tmp_path / "a.dv", 1, 12, "23:59:59:20")
    description = mp7gen.describe(tmp_path / "a.dv")
    assert description.tracks == ()
    assert (description.media.start_timecode, description.media.timecode_jumps) == ("23:59:59:20", ())


def write_mpeg2(path, frames, timecode, **write_options):
    options = {"bf": "2", "g": "12"} | ({"gop_timecode": timecode} if timecode else {})
    return synthetic_video.write_video(path, frames, codec="mpeg2video", options=options, **write_options)


@pytest.mark.parametrize("name", ["a.m2v", *mark_as_remuxed("a.mpg", "a.ts", "a.mkv")])
def test_mpeg2_timecode_jump_is_found_with_open_gops(tmp_path, frames, name):
    first_part = write_mpeg2(tmp_path / "1.m2v", frames[:60], "10:00:59;00", rate=NTSC_RATE).read_bytes()
    second_part = write_mpeg2(tmp_path / "2.m2v", frames[60:], "11:00:00;00", rate=NTSC_RATE).read_bytes()
    (path := tmp_path / "a.m2v").write_bytes(first_part + second_part)
    description = mp7gen.describe(
        path
        if name == "a.m2v"
        else synthetic_video.run_ffmpeg("-fflags", "+genpts", "-i", path, "-c", "copy", tmp_path / name)
    )
    assert list_shot_timecodes(description) == ["10:00:59;00", "10:01:00;02", "11:00:00;00"]
    assert len(description.media.timecode_jumps) == 1


def test_timecode_is_correct_if_stream_starts_in_an_open_gop(tmp_path, frames):
    data = write_mpeg2(tmp_path / "a.m2v", frames, "10:00:00:00").read_bytes()
    (tmp_path / "a.m2v").write_bytes(data[data.index(b"\0\0\1\xb3", 4) :])
    assert list_shot_timecodes(mp7gen.describe(tmp_path / "a.m2v")) == ["10:00:00:12", "10:00:01:05", "10:00:02:10"]


def test_an_encoders_count_from_zero_is_no_timecode(tmp_path, frames):
    assert mp7gen.describe(write_mpeg2(tmp_path / "a.mpg", frames[:30], None)).media.start_timecode is None


def test_container_timecode_overrides_a_conflicting_stream_timecode(tmp_path, frames):
    path = write_mpeg2(
        tmp_path / "a.mov",
        frames[:30],
        "05:00:00:00",
        prepare=lambda stream: stream.metadata.update(timecode="10:00:00:00"),
    )
    assert mp7gen.describe(path).media.start_timecode == "10:00:00:00"


@pytest.mark.parametrize("suffix", ["mov", "mxf"])
def test_a_track_that_counts_at_half_the_rate(tmp_path, frames, suffix):
    path = write_mpeg2(
        tmp_path / f"a.{suffix}",
        frames,
        None,
        rate=50,
        prepare=lambda stream: stream.container.metadata.update(timecode="10:00:00:20"),
    )
    data, start_frame_number = bytearray(path.read_bytes()), 36000 * 50 + 20
    if suffix == "mov":
        struct.pack_into(">IIB", data, data.rindex(b"tmcd") + 20, 25, 1, 25)
    else:
        data = data.replace(bytes.fromhex("150200020032"), bytes.fromhex("150200020019"))
    path.write_bytes(data.replace(start_frame_number.to_bytes(4), (36000 * 25 + 20).to_bytes(4)))
    assert list_shot_timecodes(mp7gen.describe(path)) == ["10:00:00:40", "10:00:01:20", "10:00:02:00"]


def test_a_timecode_track_with_a_jump(tmp_path, frames):
    path = synthetic_video.write_video(
        tmp_path / "a.mov", frames, prepare=lambda stream: stream.metadata.update(timecode="10:00:00:00")
    )
    data = bytearray(path.read_bytes())
    # The last track gets two samples, each half as long, in a box after the end.
    stts_offset = data.rindex(b"stts") + 12
    struct.pack_into(">II", data, stts_offset, 2, int.from_bytes(data[stts_offset + 4 : stts_offset + 8]) // 2)
    for box, offset, value in ((b"stsc", 16, 2), (b"stsz", 12, 2), (b"stco", 12, len(data) + 8)):
        struct.pack_into(">I", data, data.rindex(box) + offset, value)
    path.write_bytes(data + struct.pack(">I4sII", 16, b"free", 10 * 90000, 11 * 90000))
    assert list_shot_timecodes(mp7gen.describe(path)) == ["10:00:00:00", "10:00:01:05", "11:00:00:15"]


def add_dpx_timecode(data, frame_index):
    byte_order, data = ">" if data[:1] == b"S" else "<", bytearray(data)
    data[1664:1664] = b"\xff" * 384
    struct.pack_into(f"{byte_order}I8xI", data, 4, 2048, len(data))
    struct.pack_into(f"{byte_order}f", data, 1724, 23.976)
    struct.pack_into(
        f"{byte_order}I", data, 1920, int(f"0100{(frame_index + 20) // 24:02}{(frame_index + 20) % 24:02}", 16)
    )
    return data


def add_exr_timecode(data, frame_index):
    packed_timecode = int(f"0100{(frame_index + 20) // 24:02}{(frame_index + 20) % 24:02}", 16)
    attributes = (
        b"framesPerSecond\0rational\0"
        + struct.pack("<IiI", 8, 24000, 1001)
        + b"timeCode\0timecode\0"
        + struct.pack("<3I", 8, packed_timecode, 0)
    )
    data = data.replace(b"framesPerSecond", b"framesPerMinute")
    table_offset = data.index(b"Lavc") if b"Lavc" in data else data.index(b"lavc")
    table_offset += int.from_bytes(data[table_offset - 4 : table_offset], "little") + 1
    line_offsets = (offset + len(attributes) for offset in struct.unpack_from("<160Q", data, table_offset))
    return (
        data[:8]
        + attributes
        + data[8:table_offset]
        + struct.pack("<160Q", *line_offsets)
        + data[table_offset + 8 * 160 :]
    )


@pytest.mark.parametrize(("suffix", "patch_header"), [("dpx", add_dpx_timecode), ("exr", add_exr_timecode)])
def test_image_headers_give_frame_rate_and_timecode(tmp_path, frames, suffix, patch_header):
    paths = write_image_sequence(tmp_path / "reel", frames[20:40], suffix, patch_header=patch_header)
    paths[4].unlink()
    description = mp7gen.describe(paths[0], settings=mp7gen.Settings(rate=18))
    assert (description.media.frame_rate, description.media.rate_assumed) == (FILM_RATE, False)
    assert (list_shot_timecodes(description), description.media.timecode_jumps) == (["01:00:00:20", "01:00:01:06"], ())


@pytest.mark.parametrize("name", ["a.m2v", *mark_as_remuxed("a.vob", "a.ts")])
def test_soft_telecine_is_progressive_at_film_rate(tmp_path, frames, name):
    path = synthetic_video.write_video(tmp_path / "a.m2v", frames[:88], codec="mpeg2video", rate=FILM_RATE)
    path.write_bytes(synthetic_streams.add_pulldown_flags(path.read_bytes()))
    description = mp7gen.describe(
        path
        if name == "a.m2v"
        else synthetic_video.run_ffmpeg("-fflags", "+genpts", "-i", path, "-c", "copy", tmp_path / name)
    )
    assert (description.media.frame_rate, description.media.interlaced, description.stretches) == (FILM_RATE, False, ())
    assert synthetic_video.get_cut_frames(description, FILM_RATE) == [30, 60]
    assert round(description.span.duration * FILM_RATE) == 88


@pytest.mark.parametrize(
    "rate", [Fraction(120000, 1001), 120, Fraction(60000, 1001), 60, FILM_RATE, 24, 48, Fraction(25, 2)]
)
def test_timestamps_in_milliseconds_give_the_true_rate(tmp_path, rate):
    frames = [synthetic_video.make_textured_image(1, 32, 32)] * round(3 * rate)
    assert synthetic_video.describe_frames(tmp_path, frames, "a.mkv", rate=rate).media.frame_rate == rate


def test_raw_h264_coded_by_fields(tmp_path, frames):
    (tmp_path / "a.264").write_bytes(synthetic_streams.encode_field_coded_h264(frames[15:45]))
    description = mp7gen.describe(tmp_path / "a.264")
    assert (description.media.frame_rate, description.media.interlaced) == (25, True)
    assert (description.span, synthetic_video.get_cut_frames(description)) == (Span(0, Fraction(30, 25)), [15])
