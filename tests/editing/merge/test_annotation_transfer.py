"""Test that titles, annotations and ids are transferred to a new description of the same footage."""

from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import mp7gen
from mp7gen.editing.merge.manual_edits import merge_manual_edits, strip_annotations
from mp7gen.editing.merge.version_identity import is_same_footage
from mp7gen.editing.restructuring import apply_boundaries
from mp7gen.model import Transition, TransitionKind
from mp7gen.model.baseline import extract_boundaries
from mp7gen.model.segments import get_title_and_annotations, group_segments_by_level, map_segments
from tests.identify import synthetic_footage as footage
from tests.store.builders import (
    make_description,
    make_shot,
    make_span,
    make_static_description,
    replace_shot,
    write_block_video,
)


def describe_blocks(path, *seeds):
    """Describe a video with one static shot of 2 s for each of `seeds`."""
    return mp7gen.describe(write_block_video(path, *seeds, frames_per_shot=50))


def add_checksum(description):
    return replace(description, media=replace(description.media, sha256=description.media.uri))


def merge_with_force(old, new):
    return merge_manual_edits(old, new, force=True)


def add_annotations(description, annotations_by_id, title_by_id=()):
    def annotate_segment(segment):
        title_field = {"title": title_by_id[segment.id]} if segment.id in title_by_id else {}
        return replace(segment, annotations=tuple(annotations_by_id.get(segment.id, ())), **title_field)

    return map_segments(description, annotate_segment)


def get_texts_by_start(description):
    """Return the titles and annotations, keyed by (segment class name, start seconds)."""
    segments = [segment for level in group_segments_by_level(description).values() for segment in level]
    return {
        (type(segment).__name__, float(segment.span.start)): get_title_and_annotations(segment)
        for segment in segments
        if get_title_and_annotations(segment)
    }


def get_texts_by_id(description):
    segments = [segment for level in group_segments_by_level(description).values() for segment in level]
    return {
        segment.id: get_title_and_annotations(segment) for segment in segments if get_title_and_annotations(segment)
    }


def test_shots_that_merge_keep_both_titles():
    old = make_description(
        "a", [make_shot(1, 0, 2, title="Quay"), make_shot(2, 2, 4, title="Tug", annotations=("smoke",))]
    )
    [merged] = merge_with_force(old, make_description("a", [make_shot(1, 0, 4)])).shots
    assert (merged.title, merged.annotations) == ("Quay", ("Tug", "smoke"))


def test_annotation_and_id_go_to_the_best_overlapping_shot():
    old = make_description("a", [make_shot(1, 0, 4), make_shot(2, 4, 8, annotations=("tug",))])
    new = make_description("a", [make_shot(1, 0, 1), make_shot(2, 1, 4.2), make_shot(3, 4.2, 8)])
    assert get_texts_by_start(merge_with_force(old, new)) == {("Shot", 4.2): ("tug",)}
    assert [merged_shot.id for merged_shot in merge_with_force(old, new).shots] == ["shot-4", "shot-1", "shot-2"]


def test_annotation_of_a_removed_transition_goes_to_a_shot():
    dissolve = Transition("transition-1", make_span(1.8, 2.6), TransitionKind.DISSOLVE, ("optical",))
    new = make_static_description("a", 1, 2)
    old = replace(new, transitions=(dissolve,))
    assert get_texts_by_id(merge_with_force(old, new)) == {"shot-2": ("optical",)}


def test_annotations_follow_reordered_shots_and_those_of_a_removed_shot_go_to_the_video(tmp_path):
    old = add_annotations(
        describe_blocks(tmp_path / "a.mp4", 1, 2, 3), {"shot-1": ["one"], "shot-2": ["two"], "shot-3": ["three"]}
    )
    new = merge_with_force(old, describe_blocks(tmp_path / "b.mp4", 3, 9, 1))
    assert get_texts_by_start(new) == {("Shot", 4): ("one",), ("Shot", 0): ("three",)}
    assert new.metadata.annotations == ("At 00:00:02.000 to 00:00:04.000 of an earlier version: two",)


def test_regraded_version_is_recognized_by_its_cuts():
    old = replace_shot(make_static_description("a", 1, 2, 3, 4, 5), 2, title="Tug")
    regraded = make_static_description("b", 11, 12, 13, 14, 15)
    assert is_same_footage(old, regraded)
    assert get_texts_by_id(merge_with_force(old, regraded)) == {"shot-3": ("Tug",)}


def test_shared_black_frames_do_not_count_as_same_footage():
    def describe_after_black(seed):
        frames = np.concatenate([footage.make_black_frames(8), footage.make_footage(seed, 3)])
        return add_checksum(footage.make_description(str(seed), frames, cuts=[8 * footage.FRAME_RATE]))

    assert not is_same_footage(describe_after_black(1), describe_after_black(2))


def test_excerpt_is_the_same_footage(tmp_path):
    assert is_same_footage(describe_blocks(tmp_path / "a.mp4", 1, 2, 3, 4, 5), describe_blocks(tmp_path / "b.mp4", 4))


def test_two_episodes_of_a_programme_are_not_the_same_footage():
    def describe_episode(seed):
        """Describe a common title sequence of 3 s, followed by takes from the same two camera positions."""
        shot_frames = 3 * footage.FRAME_RATE
        takes = [
            footage.make_shot((seed, index), shot_frames, background_seed=index % 2 + 1, drift_pixels=0)
            for index in range(2)
        ]
        frames = np.concatenate([footage.make_footage(0, 3), *takes])
        return add_checksum(footage.make_description(str(seed), frames, cuts=[shot_frames, 2 * shot_frames]))

    assert not is_same_footage(describe_episode(1), describe_episode(2))


image_seed_lists = st.lists(st.integers(0, 5), min_size=1, max_size=6)


@given(image_seed_lists, image_seed_lists, st.sampled_from("ab"), st.integers(1, 3))
def test_merge_never_drops_text(old_seeds, new_seeds, video_name, shot_seconds):
    old = make_static_description("a", *old_seeds)
    ids = [segment.id for level in group_segments_by_level(old).values() for segment in level]
    titles = {segment_id: f"[title {segment_id}]" for segment_id in ids if "." not in segment_id}
    old = add_annotations(old, {segment_id: [f"[{segment_id}]"] for segment_id in ids}, titles)
    unannotated = make_static_description(video_name, *new_seeds, shot_seconds=shot_seconds)
    merged = merge_with_force(old, unannotated)
    all_text = str([get_texts_by_id(merged), merged.metadata])
    assert all(text in all_text for texts in get_texts_by_id(old).values() for text in texts)
    assert [segment.span for segment in strip_annotations(merged).shots] == [
        segment.span for segment in unannotated.shots
    ]
    assert get_texts_by_start(merge_with_force(merged, unannotated)) == get_texts_by_start(merged)


def test_joined_shot_has_the_mean_motion_activity_of_its_parts():
    old = make_description("a", [make_shot(1, 0, 1, activity=1), make_shot(2, 1, 4, activity=5)])
    shots, scenes = extract_boundaries(old)
    [joined] = apply_boundaries(old, shots[:1], scenes).shots
    assert joined.activity.intensity == 4
