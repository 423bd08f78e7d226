"""Test WebVTT tracks in MP4. FFmpeg cannot write them, so a timed text track is relabelled."""

from fractions import Fraction

import av

from mp7gen.video.streams.subtitle_tracks import reread_subtitle_streams
from tests.cue_examples import list_cues


def build_box(box_type, content=b""):
    return (8 + len(content)).to_bytes(4) + box_type + content


def build_cue_box(payload):
    return build_box(b"vttc", build_box(b"sttg", b"line:0") + build_box(b"payl", payload))


def write_webvtt_mp4(path, samples):
    with av.open(path, "w") as container:
        stream = container.add_mux_stream("mov_text")
        for seconds, sample in enumerate(samples):
            packet = av.Packet(sample)
            packet.stream, packet.time_base = stream, Fraction(1)
            packet.pts, packet.dts, packet.duration = seconds, seconds, 1
            container.mux(packet)
    path.write_bytes(path.read_bytes().replace(b"tx3g", b"wvtt"))


def test_overlapping_cues_are_read_once(tmp_path):
    first, second = build_cue_box(b"<v Ann>Tom &amp; <i>Jerry</i>"), build_cue_box(b"Yes")
    samples = [build_box(b"vtte"), first, first + second, build_box(b"vtte"), second, build_cue_box(b"\xff")]
    write_webvtt_mp4(tmp_path / "a.mp4", samples)
    [track] = reread_subtitle_streams(tmp_path / "a.mp4").tracks
    assert list_cues(track) == [(1, 3, "Tom & Jerry"), (2, 3, "Yes"), (4, 5, "Yes")]
    assert (track.cues[0].speaker, track.problem) == ("Ann", "1 subtitles of stream 0 are damaged or not UTF-8")


def test_other_data_is_no_track(tmp_path):
    write_webvtt_mp4(tmp_path / "a.mp4", [build_box(b"mebx", b"data")])
    assert reread_subtitle_streams(tmp_path / "a.mp4").tracks == ()
