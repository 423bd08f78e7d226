"""A media file's chapters as its scenes."""

from fractions import Fraction

import av
import numpy as np
import pytest

import mp7gen
from mp7gen import pipeline, pipeline_passes
from mp7gen.analysis.titles.scene_titles import refresh_titles
from mp7gen.editing.chapter_scenes import apply_chapters
from mp7gen.editing.editor import Editor
from mp7gen.model import TrackKind
from mp7gen.model.baseline import find_manual_boundary_ids, has_manual_edits
from mp7gen.model.chapters import find_person_boundary_ids, has_chapter_scenes, is_placeholder_name
from tests import synthetic_video
from tests.audio_recordings import SAMPLE_RATE, encode_audio
from tests.titled_scenes import list_titles, make_description, make_track


def make_chapters(name_by_start, end=90):
    ends = [*list(name_by_start)[1:], end]
    return make_track(TrackKind.CHAPTERS, *zip(name_by_start, ends, name_by_start.values(), strict=True))


def list_scenes(description):
    return [(float(scene.span.start), scene.display_title) for scene in description.scenes]


def copy_with_chapters(source_path, path, name_by_start_ms):
    ends = [*list(name_by_start_ms)[1:], max(name_by_start_ms) + 500]
    with av.open(str(source_path)) as source, av.open(str(path), "w") as output:
        stream = output.add_stream_from_template(source.streams[0])
        output.set_chapters(
            [
                {
                    "id": start + 1,
                    "start": start,
                    "end": end,
                    "time_base": Fraction(1, 1000),
                    "metadata": {"title": name},
                }
                for (start, name), end in zip(name_by_start_ms.items(), ends, strict=True)
            ]
        )
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                output.mux(packet)
    return path


@pytest.fixture(scope="module")
def video_path(tmp_path_factory):
    """A video with one cut, at 1.2 s."""
    frames = synthetic_video.make_shot_frames(1, 30) + synthetic_video.make_shot_frames(2, 60)
    return synthetic_video.write_video(tmp_path_factory.mktemp("chapters") / "plain.mp4", frames)


@pytest.mark.parametrize("name", ["Chapter 01", "00:05:00.000", "Kapitel 3", "(02)00:10:00:000", "第3章", "7"])
def test_numbers_and_times_are_placeholders(name):
    assert is_placeholder_name(name)


@pytest.mark.parametrize("name", ["1945", "Chapter 1: The harbour", "Partings", "港"])
def test_other_names_are_not_placeholders(name):
    assert not is_placeholder_name(name)


@pytest.mark.parametrize(
    ("starts", "name", "expected"),
    [
        ((0, 300, 601, 900), "Chapter 1", False),
        ((0, 600), "Chapter 1", False),
        ((0, 300, 600, 900), "Harbour", True),
        ((0, 280, 640, 900), "Chapter 1", True),
        ((0,), "Harbour", False),
    ],
)
def test_unnamed_marks_at_a_fixed_interval_are_not_scenes(starts, name, expected):
    assert has_chapter_scenes(make_description(make_chapters(dict.fromkeys(starts, name), 1000))) is expected


def test_chapter_snaps_to_a_near_cut_or_splits_its_shot():
    chapters = make_chapters({0: "Dawn", "15.4": "Chapter 02", 52: "Noon"})
    speech = make_track(TrackKind.SPEECH, (1, 3, "Boats leave early."), (35, 38, "The nets are mended."))
    description = refresh_titles(apply_chapters(make_description(chapters, speech)))
    assert list_scenes(description) == [(0, "Dawn"), (15, "The nets are mended"), (52, "Noon")]
    assert [scene.title_origin for scene in description.scenes] == ["chapter", "machine", "chapter"]
    assert [shot.span.start for shot in description.shots] == [0, 15, 30, 45, 52, 60, 75]
    assert not has_manual_edits(description)
    assert apply_chapters(description) == description
    assert find_person_boundary_ids(description) >= {
        description.shots[4].id,
        *(scene.id for scene in description.scenes),
    }


def test_manual_scenes_outrank_chapters():
    editor = Editor(make_description(make_chapters({0: "Dawn", 15: "Morning", 75: "Dusk"})))
    editor.start_scene(45)
    editor.set_title("scene-1", "Harbour")
    description = refresh_titles(apply_chapters(editor.description))
    assert [scene.span.start for scene in description.scenes] == [0, 30, 45, 60, 75]
    assert [description.scenes[index].display_title for index in (0, -1)] == ["Harbour", "Dusk"]
    assert find_manual_boundary_ids(description) == {description.scenes[2].id}
    assert [scene.id in find_person_boundary_ids(description) for scene in description.scenes[1:]] == [
        False,
        True,
        False,
        True,
    ]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_chapters_of_a_video_are_described(tmp_path, video_path, suffix):
    path = copy_with_chapters(video_path, tmp_path / f"a{suffix}", {0: "Überfahrt", 1000: "<b>&", 2600: "End"})
    description = mp7gen.describe(path)
    assert list_scenes(description) == [(0, "Überfahrt"), (1.2, "<b>&"), (2.6, "End")]
    assert all(shot.colour and shot.keyframes[0].color_layout for shot in description.shots)
    assert "unread-streams" not in dict(description.settings)
    assert mp7gen.read(mp7gen.to_xml(description)) == description


def encode_element(element_id, *parts):
    content = b"".join(parts)
    return bytes.fromhex(element_id) + (0x4000 | len(content)).to_bytes(2) + content


def encode_chapter(start_ms, name, *children):
    uid, start = (
        encode_element("73c4", (start_ms + 1).to_bytes(2)),
        encode_element("91", (start_ms * 10**6).to_bytes(8)),
    )
    return encode_element("b6", uid, start, encode_element("80", encode_element("85", name.encode())), *children)


def test_nested_matroska_chapters_are_read(tmp_path, video_path):
    path = copy_with_chapters(video_path, tmp_path / "a.mkv", {0: "x" * 400})
    hidden = encode_chapter(2000, "Hidden", encode_element("98", b"\1"))
    act = encode_chapter(0, "Act 1", encode_chapter(0, "Dawn"), hidden, encode_chapter(2600, "Dusk"))
    chapters, data = encode_element("1043a770", encode_element("45b9", act)), path.read_bytes()
    start = data.rindex(chapters[:4], 0, data.index(b"x" * 400))
    end = start + 6 + (int.from_bytes(data[start + 4 : start + 6]) & 0x3FFF)
    void = encode_element("ec", bytes(end - start - len(chapters) - 3))
    path.write_bytes(data[:start] + chapters + void + data[end:])
    assert list_scenes(mp7gen.describe(path)) == [(0, "Act 1: Dawn"), (2.6, "Dusk")]


def test_chapter_name_that_is_not_utf_8_is_read(tmp_path, video_path):
    path = copy_with_chapters(video_path, tmp_path / "a.mkv", {0: "Hafen", 2600: "Mowen"})
    path.write_bytes(path.read_bytes().replace(b"Mowen", "Möwen".encode("cp1252")))
    assert list_scenes(mp7gen.describe(path)) == [(0, "Hafen"), (2.6, "Möwen")]


@pytest.mark.parametrize(("suffix", "codec"), [(".mp3", "libmp3lame"), (".ogg", "libopus")])
def test_chapters_of_an_audio_recording_are_described(tmp_path, suffix, codec):
    samples = np.random.default_rng(1).uniform(-0.1, 0.1, 3 * SAMPLE_RATE).astype(np.float32)
    source_path = encode_audio(tmp_path / f"plain{suffix}", samples, codec)
    description = mp7gen.describe(copy_with_chapters(source_path, tmp_path / f"a{suffix}", {0: "Intro", 2000: "Talk"}))
    assert list_scenes(description) == [(0, "Intro"), (pytest.approx(2, abs=0.1), "Talk")]
    assert mp7gen.read(mp7gen.to_xml(description)) == description


def test_stored_video_gains_its_chapters_without_being_decoded(store, video_path, recorded_jobs, monkeypatch):
    path = copy_with_chapters(video_path, "a.mkv", {0: "Dawn", 2600: "Dusk"})
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(pipeline_passes, "read_chapter_tracks", lambda *_: ())
        earlier_release.setattr(pipeline, "mark_chapters_read", lambda description: description)
        mp7gen.ingest(path, store)
    for expected_action in ("updated", "unchanged"):
        assert [outcome.action for outcome in mp7gen.ingest(path, store).outcomes] == [expected_action]
    assert [name for name, _ in recorded_jobs if name != "hash_video"] == ["describe_video"]
    description = mp7gen.read(store / "a.mkv.xml")
    assert list_titles(description) == [("Dawn", "chapter"), ("Dusk", "chapter")]
    assert not has_manual_edits(description)
    assert [hit.start for hit in mp7gen.search(store, text="dusk", level="scene")] == [2.6]
