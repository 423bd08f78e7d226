"""Test subtitle tracks from sidecar files and from embedded text streams."""

import subprocess
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

import mp7gen
from mp7gen.model.baseline import record_cue_digests
from mp7gen.model.caption_results import CAPTIONS_SETTING
from mp7gen.mpeg7.write.description_writer import to_xml
from tests.store.builders import write_block_video

SRT = "1\n00:00:00,200 --> 00:00:00,900\n<i>Café</i> at\nGreenbelt\n\n2\n00:00:01,000 --> 00:00:01,500\nTwo\n"
EXPECTED_CUES = [(0.2, 0.9, "Café at\nGreenbelt"), (1, 1.5, "Two")]


def list_cues(description):
    return [
        (float(cue.span.start), float(cue.span.end_exclusive), cue.text)
        for track in description.tracks
        if track.kind == "subtitles"
        for cue in track.cues
    ]


@pytest.fixture
def video(store):
    return write_block_video(Path("a.mp4"), 1, 2)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.srt", SRT.encode()),
        ("a.mp4.SRT", SRT.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.fr.srt", SRT.encode("utf-16")),
        ("a.pt_BR.forced.vtt", ("WEBVTT\n\nNOTE x\n\n" + SRT.replace(",", ".")).encode()),
    ],
)
def test_sidecar_is_read(video, name, data):
    Path(name).write_bytes(data)
    description = mp7gen.describe(video)
    assert (list_cues(description), description.problems) == (EXPECTED_CUES, [])
    assert description.tracks[0].language == {"a.fr.srt": "fr", "a.pt_BR.forced.vtt": "pt-BR"}.get(name)


def test_other_videos_sidecars_and_exported_chapters_are_ignored(video):
    write_block_video(Path("a.two.mp4"), 3)
    Path("a.two.srt").write_text(SRT, encoding="utf-8")
    Path("a.vtt").write_bytes(mp7gen.export_as(mp7gen.describe(video), "vtt"))
    assert mp7gen.describe(video).tracks == ()


@pytest.mark.parametrize(("data", "cause"), [(SRT.encode("cp1252"), "code page"), (b"Dear all", "neither SubRip")])
def test_unreadable_sidecar_is_reported_and_video_is_described(video, run_cli, data, cause):
    Path("a.srt").write_bytes(data)
    result = run_cli("describe", video, text=True)
    assert (result.returncode, result.stderr.count("\n"), cause in result.stderr) == (3, 1, True)
    assert len(mp7gen.read(result.stdout.encode()).shots) == 2


def test_embedded_subtitles_and_audio_metadata_are_read(video):
    Path("s.srt").write_text(SRT, encoding="utf-8")
    with av.open("a.mp4") as video_input, av.open("s.srt") as subtitle_input, av.open("b.mkv", "w") as output:
        streams = [output.add_stream_from_template(container.streams[0]) for container in (video_input, subtitle_input)]
        streams[1].metadata["language"] = "fre"
        audio_stream = output.add_stream("pcm_s16le", rate=8000, layout="stereo")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 16000), np.int16), "s16", "stereo")
        silence.sample_rate, silence.pts, silence.time_base = 8000, 0, Fraction(1, 8000)
        output.mux(audio_stream.encode(silence))
        for source, stream in zip((video_input, subtitle_input), streams, strict=True):
            for packet in (packet for packet in source.demux() if packet.size):
                packet.stream = stream
                output.mux(packet)
    description = mp7gen.describe("b.mkv")
    assert (list_cues(description), description.tracks[0].language) == (EXPECTED_CUES, "fr")
    audio_streams = [replace(stream, roles=()) for stream in description.media.sound]
    assert audio_streams == [mp7gen.model.SoundStream(2, "pcm_s16le", 2, 8000, 16)]


def test_new_sidecar_is_added_without_decoding_and_manual_edits_are_preserved(video, store, recorded_jobs):
    mp7gen.ingest(video, store)
    description_path = store / "a.mp4.xml"
    Path("a.srt").write_text(SRT, encoding="utf-8")
    recorded_jobs.clear()
    assert [mp7gen.ingest(video, store).outcomes[0].action for _ in range(2)] == ["updated", "unchanged"]
    assert "describe_video" not in dict(recorded_jobs)
    [hit] = mp7gen.search(store, text="greenbelt")
    assert (hit.start, hit.end, hit.summary) == EXPECTED_CUES[0]
    mp7gen.edit(description_path, "text", hit.segment, "Cafe <b> --> there")
    Path("a.srt").write_text(SRT.replace("Two", "Three"), encoding="utf-8")
    for force in (False, True):
        mp7gen.ingest(video, store, force=force)
        assert [text for *_, text in list_cues(mp7gen.read(description_path))] == ["Cafe <b> --> there", "Three"]
    Path("a.en.srt").write_bytes(mp7gen.export_as(description_path, "srt"))
    Path("a.srt").unlink()
    assert list_cues(mp7gen.describe(video)) == list_cues(mp7gen.read(description_path))
    mp7gen.ingest(video, store)
    assert len(mp7gen.search(store, text="three")) == 1


def test_search_returns_cue_times_of_real_subtitles(shared_directory, store):
    mp7gen.ingest(shared_directory / "footage/edited/nasa-webb-mirror.mp4", store)
    assert [(hit.start, hit.end) for hit in mp7gen.search(store, text="Greenbelt")] == [(8.35, 12.47)]


@pytest.mark.parametrize("is_embedded", [False, True])
def test_ingest_upgrades_tracks_of_the_earlier_reader_and_keeps_edits(video, store, is_embedded):
    texts = ["<sic> one", "<sic> two", "three", "<sic> four", "<inaudible>"]
    blocks = (f"{n}\n00:00:00,{n}00 --> 00:00:00,{n}90\n{text}\n\n" for n, text in enumerate(texts, 1))
    Path("a.srt").write_text("".join(blocks), encoding="utf-8")
    if is_embedded:
        with av.open("a.mp4") as pictures, av.open("a.srt") as subtitles, av.open("b.mkv", "w") as output:
            streams = {source: output.add_stream_from_template(source.streams[0]) for source in (pictures, subtitles)}
            for source, stream in streams.items():
                for packet in (packet for packet in source.demux() if packet.size):
                    packet.stream = stream
                    output.mux(packet)
        video = Path("b.mkv")
    path = mp7gen.ingest(video, store).outcomes[0].description
    description = mp7gen.read(path)
    [track] = description.tracks
    old_cues = tuple(replace(cue, text=cue.text.removeprefix("<sic> ")) for cue in track.cues[:4])
    track = record_cue_digests(replace(track, cues=old_cues, settings=track.settings[:-1]))
    settings = tuple(pair for pair in description.settings if pair != CAPTIONS_SETTING)
    track = replace(track, cues=(old_cues[0], old_cues[2], replace(old_cues[3], text="corrected")))
    path.write_bytes(to_xml(replace(description, settings=settings, tracks=(track,))))
    assert [mp7gen.ingest(video, store).outcomes[0].action for _ in range(2)] == ["updated", "unchanged"]
    assert [text for *_, text in list_cues(mp7gen.read(path))] == ["<sic> one", "three", "corrected", "<inaudible>"]


@pytest.mark.tools
def test_ttml_stream_is_read(video):
    Path("s.srt").write_text(SRT, encoding="utf-8")
    command = "ffmpeg -v error -i a.mp4 -i s.srt -c:v copy -c:s ttml -time_base:s 1:1000 b.mp4"
    subprocess.run(command.split(), check=True)
    assert list_cues(mp7gen.describe("b.mp4")) == EXPECTED_CUES


def test_ingest_reports_a_shifted_sidecar(video, store):
    for hour in ("01", "10"):  # The second run reads only the sidecar.
        Path("a.srt").write_text(SRT.replace("00:00:", f"{hour}:00:"), encoding="utf-8")
        [outcome] = mp7gen.ingest(video, store).outcomes
        assert outcome.message.endswith(f"the times of its .srt file were taken to count from {hour}:00:00")
