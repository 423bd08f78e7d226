"""Test changing the scenes of a description without its video: by `scene_detail`, and by new tracks."""

import json
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import mp7gen
from mp7gen.descriptors.frame_embeddings import FrameEmbeddings
from mp7gen.editing.editor import Editor
from mp7gen.editing.merge.scene_refresh import refresh_scenes
from mp7gen.editing.restructuring import apply_boundaries
from mp7gen.editing.scene_detail import apply_scene_detail
from mp7gen.errors import OptionError
from mp7gen.export.results.outline_json import render_outline_json
from mp7gen.model import Boundary, Cue, Description, Group, Media, Shot, Span, Track, TrackKind, baseline
from mp7gen.version import TOOL_NAME

SHOT_SECONDS, SHOT_COUNT = 4, 40


def make_span(start, end):
    return Span(Fraction(start), Fraction(end))


def make_description(score_by_shot, *tracks):
    """Return a description of one scene, with `score_by_shot` and a very low score for every other shot."""
    shots = tuple(Shot(f"shot-{n}", make_span(SHOT_SECONDS * n, SHOT_SECONDS * (n + 1))) for n in range(SHOT_COUNT))
    span = make_span(0, SHOT_SECONDS * SHOT_COUNT)
    media = Media(uri="a.mp4", frame_rate=Fraction(25))
    description = Description(media, span, (Group("scene-1", span, shots),), tool=TOOL_NAME, tracks=tracks)
    scores = tuple((shot.span.start, score_by_shot.get(n, -12.0)) for n, shot in enumerate(shots))
    return replace(description, baseline=replace(baseline.build_baseline(description), scene_scores=scores))


def get_first_shots(description):
    return [scene.span.start / SHOT_SECONDS for scene in description.scenes]


@pytest.fixture
def description():
    return apply_scene_detail(make_description({10: 0.5, 20: 8.0, 30: -1.5}), 1)


def test_a_higher_detail_adds_the_less_confident_boundaries(description):
    coarse, fine = apply_scene_detail(description, 0.1), apply_scene_detail(description, 4)
    assert [get_first_shots(item) for item in (coarse, description, fine)] == [[0, 20], [0, 10, 20], [0, 10, 20, 30]]
    assert fine.scenes[0].confidence is None
    assert 0.2 <= fine.scenes[3].confidence < 0.5 < fine.scenes[1].confidence < fine.scenes[2].confidence == 1
    assert coarse.scenes[1].id == description.scenes[2].id == fine.scenes[2].id
    assert not any(map(baseline.has_manual_edits, (coarse, fine)))
    assert apply_scene_detail(fine, 1).scenes == description.scenes


def test_scores_and_confidences_are_stored_and_shown(description, tmp_path):
    (tmp_path / "a.xml").write_bytes(mp7gen.to_xml(description))
    stored = mp7gen.read(tmp_path / "a.xml")
    assert stored.scenes == description.scenes
    assert get_first_shots(apply_scene_detail(stored, 4)) == [0, 10, 20, 30]
    assert [scene["confidence"] for scene in json.loads(render_outline_json(stored))["scenes"]][::2] == [None, 1]


def test_manual_boundaries_stay_at_every_detail(description):
    shots, scenes = baseline.extract_boundaries(description)
    moved = apply_boundaries(description, shots, [scenes[0], Boundary(Fraction(20), scenes[1].id), scenes[2]])
    assert get_first_shots(apply_scene_detail(moved, 0)) == [0, 5, 20]
    assert get_first_shots(apply_scene_detail(apply_scene_detail(moved, 0), 4)) == [0, 5, 20, 30]
    joined = apply_boundaries(description, shots, scenes[:2])
    assert get_first_shots(apply_scene_detail(apply_scene_detail(joined, 0.1), 4)) == [0, 10]


def test_a_titled_scene_and_chapters_stay(description):
    titled = replace(description, scenes=(*description.scenes[:2], replace(description.scenes[2], title="Chase")))
    assert get_first_shots(apply_scene_detail(titled, 4)) == [0, 10, 20]
    chapters = Cue("a", make_span(0, 40), "Arrival"), Cue("b", make_span(40, 160), "Chase")
    with_chapters = replace(description, tracks=(Track("chapters", TrackKind.CHAPTERS, chapters),))
    assert get_first_shots(apply_scene_detail(with_chapters, 0.1)) == [0, 10, 20]


def test_an_unrelated_edit_keeps_the_confidences(description):
    editor = Editor(description)
    shots, scenes = editor.get_boundaries()
    editor.set_boundaries([*shots[:3], *shots[4:]], scenes)
    assert [scene.confidence for scene in editor.description.scenes] == [s.confidence for s in description.scenes]


def test_a_description_without_scores_is_refused(description):
    with pytest.raises(OptionError, match="no scene scores"):
        apply_scene_detail(replace(description, baseline=baseline.build_baseline(description)), 2)


def make_embedding_track(repeating_shot):
    """Return a track in which `repeating_shot` has the previous shot's embedding, and all other shots differ."""
    codes = 100 * np.eye(SHOT_COUNT, dtype=np.int8)
    codes[repeating_shot] = codes[repeating_shot - 1]
    times = np.int32(1000 * SHOT_SECONDS * (np.arange(SHOT_COUNT)[:, None] + [0, 0.5, 1]))
    return Track("pictures", TrackKind.PICTURES, vectors=FrameEmbeddings(times, codes).to_bytes())


@pytest.mark.parametrize(
    "track",
    [
        Track("speech", TrackKind.SPEECH, (Cue("a", make_span(78, 82), "One sentence."),)),
        Track("audio", TrackKind.AUDIO, (Cue("a", make_span(78, 82), "speech"),)),
        Track("pictures", TrackKind.PICTURES, (Cue("a", make_span(84, 88), "title card"),)),
        make_embedding_track(20),
    ],
    ids=["sentence", "audio class", "title card", "embeddings"],
)
def test_a_track_decides_between_two_cuts(track):
    score_by_shot = {20: 0.2, 21: 0.0}
    assert get_first_shots(refresh_scenes(make_description(score_by_shot))) == [0, 20]
    assert get_first_shots(refresh_scenes(make_description(score_by_shot, track))) == [0, 21]


def test_ingest_changes_the_detail_without_decoding(samples_directory, store):
    video = samples_directory / "tour.mp4"
    (path,) = {
        outcome.description for outcome in mp7gen.ingest([video.with_name("tour.mp4.xml"), video], store).outcomes
    }
    scene_count = len(mp7gen.read(path).scenes)
    for expected_action in ("updated", "unchanged"):
        (outcome,) = mp7gen.ingest(video, store, settings=mp7gen.Settings(scene_detail=0)).outcomes
        assert outcome.action == expected_action
        assert len(mp7gen.read(path).scenes) < scene_count
