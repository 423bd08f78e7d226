"""Test that manual edits stay with their frames when a video is replaced by another version."""

import os
import random
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import mp7gen
from mp7gen.editing.segment_mapping import format_earlier_version_prefix
from mp7gen.model.baseline import find_manual_boundary_ids
from tests.identify.synthetic_footage import make_shot, write_y4m

pytestmark = pytest.mark.usefixtures("recorded_jobs")
VIDEO, STORED_XML = Path("a.y4m"), Path("store/a.y4m.xml")
SHOT_FRAME_COUNT = 75


@cache
def get_shot_frames(shot_index):
    return make_shot(shot_index, SHOT_FRAME_COUNT)


def write_version(frame_ids, rate=25):
    """Write the video. Frame id n is frame `n % SHOT_FRAME_COUNT` of the shot with the seed `n // SHOT_FRAME_COUNT`."""
    frames = [get_shot_frames(frame_id // SHOT_FRAME_COUNT)[frame_id % SHOT_FRAME_COUNT] for frame_id in frame_ids]
    return write_y4m(VIDEO, frames, rate)


def write_subtitles(path, cues):
    def format_time(seconds):
        return f"00:00:{seconds:06.3f}".replace(".", ",")

    blocks = (f"1\n{format_time(start)} --> {format_time(end)}\n{text}\n" for start, end, text in cues)
    Path(path).write_text("\n".join(blocks))


def read_cues():
    return [
        (float(cue.span.start), float(cue.span.end_exclusive), cue.text)
        for track in mp7gen.read(STORED_XML).tracks
        if track.kind == "subtitles"
        for cue in track.cues
    ]


@pytest.mark.parametrize(
    ("frame_ids", "rate", "expected_shots"),
    [
        pytest.param(range(40, 280), 25, [(0, "first"), (35, None), (60, "split"), (110, "joined")], id="trimmed"),
        pytest.param(
            [*range(75), *range(150, 300), *range(75, 150)],
            24,
            [(0, "first"), (75, "joined"), (225, None), (250, "split")],
            id="moved and slowed",
        ),
        pytest.param(
            [*range(150, 300), *range(150)],
            25,
            [(0, "joined"), (150, "first"), (225, None), (250, "split")],
            id="reordered",
        ),
        pytest.param(
            [*range(30), *range(450, 525), *range(30, 300)],
            25,
            [(0, None), (30, None), (105, "first"), (150, None), (175, "split"), (225, "joined")],
            id="inserted",
        ),
        pytest.param(
            np.arange(25, 300, 0.5).astype(int),
            50,
            [(0, "first"), (100, None), (150, "split"), (250, "joined")],
            id="doubled rate",
        ),
    ],
)
def test_titles_and_boundaries_move_with_their_frames(store, frame_ids, rate, expected_shots):
    mp7gen.ingest(write_version(range(300)), store)
    mp7gen.edit(STORED_XML, "split", 4)
    mp7gen.edit(STORED_XML, "join", "shot-4")
    for shot_id, title in (("shot-1", "first"), ("shot-5", "split"), ("shot-3", "joined")):
        mp7gen.edit(STORED_XML, "title", shot_id, title)
    mp7gen.ingest(write_version(frame_ids, rate), store)
    merged = mp7gen.read(STORED_XML)
    assert [(shot.span.start * rate, shot.title) for shot in merged.shots] == expected_shots
    assert (merged.metadata.annotations, mp7gen.validate(STORED_XML)) == ((), [])


@pytest.mark.usefixtures("store")
def test_edits_on_removed_footage_are_named_and_not_placed():
    mp7gen.write(mp7gen.describe(write_version(range(300))), "a.xml")
    mp7gen.edit("a.xml", "split", 4)
    mp7gen.edit("a.xml", "title", "shot-5", "Tug")
    [warning] = mp7gen.write(mp7gen.describe(write_version([*range(75), *range(150, 300)])), "a.xml")
    merged = mp7gen.read("a.xml")
    assert [(shot.span.start, shot.title) for shot in merged.shots] == [(0, None), (3, None), (6, None)]
    assert not find_manual_boundary_ids(merged)
    prefix = "At 00:00:04.000 to 00:00:06.000 of an earlier version"
    assert set(merged.metadata.annotations) == {f"{prefix}: Tug", f"{prefix}: a shot that started with a manual cut"}
    assert all(annotation in warning for annotation in merged.metadata.annotations)


CUES = [(0.5, 1.5, "Gone"), (3.21, 4.4, "Helo"), (5, 5.5, "Advert"), (6.5, 8, "Goodbye")]


@pytest.fixture
def corrected_subtitles(store):
    """Ingest a video with the sidecar `CUES`, then correct its first two cues and delete the third."""
    write_subtitles("a.srt", CUES)
    mp7gen.ingest(write_version(range(225)), store)
    for cue_number, text in enumerate(("Gone!", "Hello", ""), 1):
        mp7gen.edit(STORED_XML, "text", f"subtitles-1.cue-{cue_number}", text)


@pytest.mark.usefixtures("corrected_subtitles")
@pytest.mark.parametrize("is_sidecar_retimed", [False, True])
def test_corrected_and_deleted_cues_move_with_their_frames(store, is_sidecar_retimed):
    if is_sidecar_retimed:  # Subtitles are rarely retimed to the exact frame.
        write_subtitles("a.srt", [(start - 2.013, end - 2.013, text) for start, end, text in CUES[1:]])
    [outcome] = mp7gen.ingest(write_version(range(50, 225)), store).outcomes
    assert "of an earlier version: Gone!" in outcome.message
    expected_cues = [(1.21, 2.4, "Hello"), (4.5, 6, "Goodbye")]
    if is_sidecar_retimed:  # The corrected cue follows the sidecar's times too.
        expected_cues = [(1.197, 2.387, "Hello"), (4.487, 5.987, "Goodbye")]
    assert read_cues() == expected_cues
    mp7gen.ingest(VIDEO, store, force=True)
    assert read_cues() == expected_cues


@pytest.mark.usefixtures("corrected_subtitles")
@pytest.mark.parametrize("change", ["renamed", "copied", "renamed and extended"])
def test_sidecar_under_another_name_keeps_its_corrections(store, change):
    expected_cues = read_cues()
    added_cues = [(8.2, 8.8, "End")] if change == "renamed and extended" else []
    write_subtitles("a.en.srt", CUES + added_cues)
    if change != "copied":
        Path("a.srt").unlink()
    for force in (False, True):
        mp7gen.ingest(VIDEO, store, force=force)
        assert read_cues() == expected_cues + added_cues
    assert b"Hello" in mp7gen.export_as(STORED_XML, "srt", track="en")
    assert mp7gen.ingest(VIDEO, store).outcomes[0].action == "unchanged"


def test_joined_and_split_shots_have_their_own_descriptors_after_force(store):
    mp7gen.ingest(write_version(range(225)), store)
    detected_colour = mp7gen.read(STORED_XML).shots[0].colour
    mp7gen.edit(STORED_XML, "join", "shot-2")
    edited = mp7gen.edit(STORED_XML, "split", 8.8)
    mp7gen.ingest(VIDEO, store, force=True)
    shots = mp7gen.read(STORED_XML).shots
    assert [shot.colour for shot in shots] == [shot.colour for shot in edited.shots]
    assert shots[0].colour != detected_colour
    assert all(keyframe.color_layout for shot in shots for keyframe in shot.keyframes)


class EditedVideo:
    """A video that is edited and replaced at random, with the frames that each manual edit belongs to."""

    def __init__(self, rng, store):
        self.rng, self.store, self.rate = rng, store, 25
        self.frame_ids = list(range(6 * SHOT_FRAME_COUNT))
        self.next_frame_id = len(self.frame_ids)
        self.frame_ids_by_text = {}  # for notes and cues
        self.boundary_frame_ids = {"split": set(), "scene": set()}
        write_subtitles("a.srt", [(start, start + 1, f"cue {start}") for start in range(1, 18, 3)])
        mp7gen.ingest(write_version(self.frame_ids), store)

    def get_frame_ids(self, span):
        return self.frame_ids[round(span.start * self.rate) : round(span.end_exclusive * self.rate)]

    def add_text(self):
        description, text = mp7gen.read(STORED_XML), f"mark{len(self.frame_ids_by_text)}x"
        cues = [cue for track in description.tracks for cue in track.cues if cue.text.startswith("cue")]
        action, segment = self.rng.choice(
            [*(("note", shot) for shot in description.shots), *(("text", cue) for cue in cues)]
        )
        mp7gen.edit(STORED_XML, action, segment.id, text)
        self.frame_ids_by_text[text] = set(self.get_frame_ids(segment.span))

    def add_boundary(self):
        shot = self.rng.choice(mp7gen.read(STORED_XML).shots[1:])
        frame_ids, action = self.get_frame_ids(shot.span), self.rng.choice(["split", "scene"])
        frame_id = frame_ids[0 if action == "scene" else len(frame_ids) // 2]
        if len(frame_ids) > 40 and not any(
            scene.span.start == shot.span.start for scene in mp7gen.read(STORED_XML).scenes
        ):
            mp7gen.edit(STORED_XML, action, Fraction(self.frame_ids.index(frame_id), self.rate))
            self.boundary_frame_ids[action].add(frame_id)

    def replace_video(self):
        """Apply one random change to the video. Every run of consecutive frames stays at least 30 frames long."""
        ids = self.frame_ids
        cuts = [
            index
            for index in range(1, len(ids))
            if ids[index] != ids[index - 1] + 1 or not ids[index] % SHOT_FRAME_COUNT
        ]
        edges = [0, *cuts, len(ids)]
        index = self.rng.randrange(len(edges) - 1)
        before, passage, after = ids[: edges[index]], ids[edges[index] : edges[index + 1]], ids[edges[index + 1] :]
        added_ids = list(range(self.next_frame_id, self.next_frame_id + SHOT_FRAME_COUNT))
        self.next_frame_id += SHOT_FRAME_COUNT
        self.frame_ids, self.rate = self.rng.choice(
            [
                (ids[max(edges[1] - 30, 0) :], self.rate),
                (ids[: edges[-2] + 30], self.rate),
                (before + after, self.rate),
                (before + added_ids + passage + after, self.rate),
                (before + after + passage, self.rate),
                (ids, 49 - self.rate),
            ]
        )
        old = mp7gen.read(STORED_XML)
        write_version(self.frame_ids, self.rate)
        if self.rng.random() < 0.5:
            mp7gen.ingest(VIDEO, self.store, accept_changes=True)  # A shortened raw file counts as truncated.
        else:
            mp7gen.write(mp7gen.describe(VIDEO, uri=f"../{VIDEO}"), STORED_XML, force=True)
        notes = mp7gen.read(STORED_XML).metadata.annotations
        for frame_id in self.boundary_frame_ids["split"] & (set(ids) - set(self.frame_ids[1:])):
            [shot] = (shot for shot in old.shots if shot.span.start * old.media.frame_rate == ids.index(frame_id))
            assert any(note.startswith(format_earlier_version_prefix(shot.span)) for note in notes)
        for boundary_ids in self.boundary_frame_ids.values():
            boundary_ids.intersection_update(self.frame_ids[1:])

    def check_edits(self):
        description = mp7gen.read(STORED_XML)
        segment_by_text = {text: shot for shot in description.shots for text in shot.annotations}
        segment_by_text |= {cue.text: cue for track in description.tracks for cue in track.cues}
        for text, frame_ids in self.frame_ids_by_text.items():
            if text in segment_by_text:
                assert set(self.get_frame_ids(segment_by_text[text].span)) & frame_ids, text
            else:
                assert len(frame_ids & set(self.frame_ids)) <= 5, text
                assert any(note.endswith(text) for note in description.metadata.annotations), text
        manual_ids = find_manual_boundary_ids(description)
        for action, segments in (("split", description.shots), ("scene", description.scenes)):
            manual_starts = {self.get_frame_ids(segment.span)[0] for segment in segments if segment.id in manual_ids}
            assert self.boundary_frame_ids[action] <= manual_starts, action
        for shot in description.shots[1:]:  # No boundary appears in continuous footage.
            frame_id = self.get_frame_ids(shot.span)[0]
            is_continuous = (
                frame_id % SHOT_FRAME_COUNT and self.frame_ids[self.frame_ids.index(frame_id) - 1] == frame_id - 1
            )
            assert not is_continuous or frame_id in self.boundary_frame_ids["split"]
        assert mp7gen.validate(STORED_XML) == []


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("MP7GEN_SEEDS", 2))))
def test_random_versions_keep_each_edit_on_its_frames(store, seed):
    video = EditedVideo(random.Random(seed), store)
    for _ in range(3):
        for operation in (video.add_text, video.add_text, video.add_boundary, video.add_boundary, video.replace_video):
            operation()
        video.check_edits()
    assert [path.name for path in store.glob("*.xml")] == [STORED_XML.name]
