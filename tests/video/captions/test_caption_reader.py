"""Test reading captions from files: within the video stream, as tracks, and for a video that is already stored."""

import re
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import pytest

import mp7gen
from mp7gen.video.captions.caption_reader import CaptionReader
from mp7gen.video.demuxer import Demuxer
from mp7gen.video.video_reader import VideoReader
from tests.video.captions import caption_bytes as encoders
from tests.video.captions.caption_bytes import EDM, RATE, encode_page, list_cues, write_captioned_video

TEXT = "The ferry leaves at dawn"
# One pair in each frame, so that any wrong order changes the text. It is displayed in frame 18 and erased in frame 45.
PAIR_BY_FRAME = dict(enumerate(encoders.encode_pop_on(TEXT))) | dict(enumerate(encoders.encode_pairs(EDM), 45))
CC_DATA_BY_FRAME = {frame: b"\xfc" + pair for frame, pair in PAIR_BY_FRAME.items()}
EXPECTED_CUES = [(0.6, 1.5, TEXT)]
WINDOW_708 = encoders.encode_708(1, encoders.define_window(0, is_visible=True) + TEXT.encode())
TELETEXT_STREAM = 6, 0x101, b"\x56\x0aeng\x10\x88ger\x29\x50"


def read_tracks(path):
    with Demuxer(path) as demuxer:
        reader = CaptionReader(demuxer)
        for _ in demuxer.iter_packets():
            pass
        return reader.build_results(10).tracks


def list_subtitle_tracks(description):
    return [track for track in description.tracks if track.kind == "subtitles"]


@pytest.mark.parametrize(
    ("codec", "name"),
    [
        ("mpeg2video", "a.ts"),
        ("mpeg2video", "a.vob"),
        ("libx264", "a.ts"),
        ("libx264", "a.mp4"),
        ("libx264", "a.h264"),
        ("libx265", "a.mkv"),
        ("libx265", "a.ts"),
    ],
)
def test_captions_of_reordered_frames(tmp_path, codec, name):
    [track] = read_tracks(write_captioned_video(tmp_path / name, CC_DATA_BY_FRAME, codec))
    assert list_cues(track) == EXPECTED_CUES


def test_captions_of_an_elementary_stream_have_the_times_of_its_frames(tmp_path):
    description = mp7gen.describe(write_captioned_video(tmp_path / "a.m2v", CC_DATA_BY_FRAME), threads=1)
    [cue] = list_subtitle_tracks(description)[0].cues
    assert (cue.text, round((cue.span.start - description.span.start) * RATE)) == (TEXT, 18)


def test_scte20_captions(tmp_path):
    def encode_scte20(_, cc_data):
        bits = f"00001 00 01 01011 {f'{cc_data[1]:08b}'[::-1]} {f'{cc_data[2]:08b}'[::-1]} 1 0000 11111"
        return b"\0\0\1\xb2\x03\x81" + int(bits.replace(" ", ""), 2).to_bytes(5)

    [track] = read_tracks(write_captioned_video(tmp_path / "a.ts", CC_DATA_BY_FRAME, encode=encode_scte20))
    assert list_cues(track) == EXPECTED_CUES


def test_dvd_captions(tmp_path):
    pairs = b"".join(b"\xff" + PAIR_BY_FRAME.get(frame, b"\x80\x80") + b"\xff\x80\x80" for frame in range(47))
    path = write_captioned_video(
        tmp_path / "a.vob", {0: pairs}, encode=lambda _, data: b"\0\0\1\xb2CC\1\xf8\x9e" + data
    )
    assert list_cues(read_tracks(path)[0]) == EXPECTED_CUES


def test_captions_follow_the_timeline_across_a_clock_reset(tmp_path):
    path = write_captioned_video(tmp_path / "a.ts", CC_DATA_BY_FRAME, "libx264")
    path.write_bytes(path.read_bytes() * 2)
    assert list_cues(read_tracks(path)[0]) == [*EXPECTED_CUES, (2.6, 3.5, TEXT)]


def add_caption_track(video_path, path, codec, samples_by_frame):
    with av.open(str(video_path)) as source, av.open(str(path), "w") as container:
        video_stream = container.add_stream_from_template(source.streams.video[0])
        stream = container.add_data_stream(codec) if codec == "smpte_436m_anc" else container.add_mux_stream(codec)
        stream.time_base = 1 / RATE
        for frame, packet in enumerate(packet for packet in source.demux() if packet.size):
            packet.stream = video_stream
            container.mux(packet)
            sample = av.Packet(samples_by_frame(frame))
            sample.stream, sample.time_base, sample.pts, sample.dts, sample.duration = stream, 1 / RATE, frame, frame, 1
            container.mux(sample)
    return path


@pytest.fixture(scope="module")
def plain_video(tmp_path_factory):
    return write_captioned_video(tmp_path_factory.mktemp("plain") / "a.mov", {})


def test_quicktime_608_track(tmp_path, plain_video):
    path = add_caption_track(
        plain_video, tmp_path / "a.mov", "eia_608", lambda frame: CC_DATA_BY_FRAME.get(frame, b"\xfc\x80\x80")
    )
    description = mp7gen.describe(path, threads=1)
    assert list(map(list_cues, list_subtitle_tracks(description))) == [EXPECTED_CUES]
    assert "unread-streams" not in dict(description.settings)


def test_quicktime_708_track(tmp_path, plain_video):
    # FFmpeg cannot write c708, so a text track's samples are renamed.
    def encode_sample(frame):
        cdp = encoders.encode_cdp(WINDOW_708 if frame == 30 else b"", b"eng")
        return (len(cdp) + 8).to_bytes(4) + b"ccdp" + cdp

    path = add_caption_track(plain_video, tmp_path / "a.mov", "mov_text", encode_sample)
    path.write_bytes(
        re.sub(b"(stsd.{12})(text|tx3g)", rb"\1c708", path.read_bytes(), flags=re.DOTALL).replace(
            b"mhlrtext", b"mhlrclcp"
        )
    )
    [track] = read_tracks(path)
    assert (track.language, list_cues(track)) == ("en", [(1, 2, TEXT)])


def test_mxf_ancillary_track(tmp_path, plain_video):
    def encode_frame(frame):
        cdp = encoders.encode_cdp(CC_DATA_BY_FRAME.get(frame, b""))
        lines = b"".join(b"\x55\x55\x27" + packet for packet in encode_page(0x801, b"Hello")) if frame == 30 else b""
        op47 = b"\x51\x15" + bytes([len(lines) + 13, 2]) + b"\x95" * 5 + lines + b"\x74\0\0\0"
        return encoders.encode_st436(b"\x61\x01" + bytes([len(cdp)]) + cdp, b"\x43\x02" + bytes([len(op47)]) + op47)

    tracks = read_tracks(add_caption_track(plain_video, tmp_path / "a.mxf", "smpte_436m_anc", encode_frame))
    assert list(map(list_cues, tracks)) == [EXPECTED_CUES, [(1, 10, "Hello")]]


def write_transport_stream(path, video_descriptors=b"", cc_data_by_frame=None):
    """Write a video with teletext, which starts at frame 30 and is erased at frame 45."""
    data = write_captioned_video(path, cc_data_by_frame or {}).read_bytes()
    with av.open(str(path)) as container:
        start_seconds = container.start_time / av.time_base
    pages = {30: encode_page(0x888, b"Dawn"), 31: encode_page(0x150, b"Fr}h", option=1), 45: encode_page(0x888)}
    parts, frame = [encoders.encode_program_tables((2, 0x100, video_descriptors), TELETEXT_STREAM)], 0
    for packet in (data[offset : offset + 188] for offset in range(0, len(data), 188)):
        if packet[1:3] in (b"\x41\0", b"\1\0"):
            parts.append(packet)
        if packet[1] == 0x41:
            parts.append(encoders.encode_teletext_pes(0x101, frame, start_seconds + frame / RATE, pages.get(frame, [])))
            frame += 1
    path.write_bytes(b"".join(parts))
    return path


def test_languages_come_from_the_descriptors_and_608_and_708_are_one_track(tmp_path):
    cc_data = CC_DATA_BY_FRAME | {20: WINDOW_708}
    path = write_transport_stream(tmp_path / "a.ts", b"\x86\x07\xe1fre\xc1\x3f\xff", cc_data)
    description = mp7gen.describe(path, threads=2, settings=mp7gen.Settings(every_frame=False))
    tracks = list_subtitle_tracks(description)
    assert [(track.get_setting("service"), track.language, [cue.text for cue in track.cues]) for track in tracks] == [
        ("service 1, CC1", "fr", [TEXT]),
        ("page 888", "en", ["Dawn"]),
        ("page 150", "de", ["Früh"]),
    ]
    assert abs(tracks[1].cues[0].span.start - 1) < Fraction(1, 10)
    assert "unread-streams" not in dict(description.settings)


def test_capture_with_only_teletext_packets_is_described(tmp_path):
    pages = {1: encode_page(0x888, b"Dawn"), 3: encode_page(0x888)}
    path = tmp_path / "a.ts"
    path.write_bytes(
        encoders.encode_program_tables((0x1B, 0x100, b""), (4, 0x102, b""), TELETEXT_STREAM)
        + b"".join(encoders.encode_teletext_pes(0x101, index, 500 + index, pages.get(index, [])) for index in range(12))
    )
    description = mp7gen.describe(path)
    assert list(map(list_cues, list_subtitle_tracks(description))) == [[(1, 3, "Dawn")]]
    assert dict(description.settings)["unread-streams"] == "video stream 0 (h264)"


def test_ingest_adds_captions_to_a_stored_video_and_keeps_corrections(store, recorded_jobs, monkeypatch):
    corrupt_cc_data = CC_DATA_BY_FRAME | {6: b"\xfc" + bytes([PAIR_BY_FRAME[6][0] ^ 0x80, PAIR_BY_FRAME[6][1]])}
    path = write_transport_stream(Path("a.ts"), cc_data_by_frame=corrupt_cc_data)
    mp7gen.ingest(path, store)
    xml_path = store / "a.ts.xml"
    expected = mp7gen.read(xml_path)
    old_settings = [pair for pair in expected.settings if pair[0] != "captions-version"]
    old_settings.append(("unread-streams", "subtitle stream 1 (no decoder)"))
    xml_path.write_bytes(mp7gen.to_xml(replace(expected, tracks=(), settings=tuple(old_settings), originals=())))
    assert [finding.check for finding in mp7gen.status(store).findings] == ["unread", "passes"]

    with monkeypatch.context() as patch:
        patch.delattr(VideoReader, "decode_batches")
        [outcome] = mp7gen.ingest(path, store).outcomes
    assert (outcome.action, "(CC1) have 1 transmission error" in outcome.message) == ("updated", True)
    assert mp7gen.read(xml_path).tracks == expected.tracks
    assert [finding.check for finding in mp7gen.status(store).findings] == ["unread"]
    assert [outcome.action for outcome in mp7gen.ingest(path, store).outcomes] == ["unchanged"]

    first, *others = expected.tracks
    assert first.cues[0].text == f"\ufffd{TEXT[1:]}"
    corrected_track = replace(first, cues=(replace(first.cues[0], text=TEXT),))
    xml_path.write_bytes(mp7gen.to_xml(replace(expected, tracks=(*others, corrected_track), originals=())))
    mp7gen.ingest(path, store, force=True)
    assert sorted(cue.text for track in mp7gen.read(xml_path).tracks for cue in track.cues) == ["Dawn", "Früh", TEXT]
