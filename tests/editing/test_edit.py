"""Test `mp7gen edit` on samples/tour.mp4, which has 11 shots in 5 scenes at 25 fps."""

import csv
import inspect
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

import mp7gen
from mp7gen.editing.edit_actions import EDIT_ACTIONS
from mp7gen.errors import OptionError
from mp7gen.model.baseline import find_manual_boundary_ids, has_manual_edits
from mp7gen.model.segments import map_segments
from tests import synthetic_video


@pytest.fixture(scope="module")
def tour_description(samples_directory):
    return mp7gen.describe(samples_directory / "tour.mp4", uri="tour.mp4")


@pytest.fixture
def xml_without_video(tour_description, store):
    """The path of the tour's description, without the video next to it."""
    media = replace(tour_description.media, start_timecode="10:00:00:00")
    mp7gen.write(replace(tour_description, media=media), "tour.xml")
    return Path("tour.xml")


@pytest.fixture
def xml_with_video(xml_without_video, samples_directory):
    """The path of the tour's description, with the video next to it."""
    shutil.copy(samples_directory / "tour.mp4", "tour.mp4")
    return xml_without_video


def edit_and_validate(path, *arguments, **options):
    """Call `mp7gen.edit`, assert that the result is valid and consistent, and return it."""
    edited = mp7gen.edit(path, *arguments, **options)
    assert mp7gen.validate(path) == []
    assert mp7gen.read(path) == edited
    indexed_shot_ids = [shot_id for cluster in edited.index for shot_id in cluster.iter_shot_ids()]
    assert sorted(indexed_shot_ids) == sorted(shot.id for shot in edited.shots)
    assert all(shot.keyframes and shot.micro_segments for shot in edited.shots)
    return edited


def get_start_by_id(segments):
    return {segment.id: float(segment.span.start) for segment in segments}


@pytest.mark.parametrize("time", [1.21, "1.2", "1,2", "00:00:01.200", "0:01.19", "10:00:01:05", Fraction(6, 5)])
def test_split_accepts_any_time_notation_and_snaps_to_a_frame(xml_without_video, tour_description, time):
    edited = edit_and_validate(xml_without_video, "split", time)
    assert get_start_by_id(edited.shots) == get_start_by_id(tour_description.shots) | {"shot-12": 1.2}
    assert find_manual_boundary_ids(edited) == {"shot-12"}


def test_split_with_video_computes_the_same_descriptors_as_describe(xml_with_video, tour_description):
    expected = tour_description.shots[2]
    edit_and_validate(xml_with_video, "join", expected.id)
    joined = mp7gen.read(xml_with_video)
    # Leave no keyframe for the new shot to reuse.
    trimmed_shot_by_id = {shot.id: replace(shot, keyframes=shot.keyframes[:1]) for shot in joined.shots}
    mp7gen.write(map_segments(joined, lambda segment: trimmed_shot_by_id.get(segment.id, segment)), xml_with_video)
    edited = edit_and_validate(xml_with_video, "split", expected.span.start)
    actual = next(shot for shot in edited.shots if shot.span == expected.span)
    assert len(actual.keyframes[0].histograms) == 192
    assert actual.colour.coefficients[:4] == pytest.approx(expected.colour.coefficients[:4], abs=25)
    assert actual.keyframes[0].color_layout.y[0] == pytest.approx(expected.keyframes[0].color_layout.y[0], abs=3)


def test_split_snaps_to_decoded_timestamps_at_a_variable_frame_rate(store):
    timestamps_ms = [*range(0, 800, 40), *range(830, 2000, 40)]
    video = synthetic_video.write_video(
        Path("v.mkv"),
        synthetic_video.make_shot_frames(1, len(timestamps_ms)),
        timestamps=timestamps_ms,
        time_base=Fraction(1, 1000),
    )
    mp7gen.write(mp7gen.describe(video), "v.xml")
    assert edit_and_validate("v.xml", "split", 1.2).shots[1].span.start == Fraction("1.19")


def test_join_preserves_the_text_of_both_shots_and_never_reuses_an_id(xml_without_video):
    edit_and_validate(xml_without_video, "title", "shot-10", "Cup")
    edit_and_validate(xml_without_video, "title", "shot-11", "Back")
    edit_and_validate(xml_without_video, "note", "shot-11.key-1", "sharp")
    last_shot = edit_and_validate(xml_without_video, "join", "shot-11").shots[-1]
    assert (last_shot.id, last_shot.title, last_shot.annotations) == ("shot-10", "Cup", ("Back",))
    assert [keyframe.annotations for keyframe in last_shot.keyframes if keyframe.id == "shot-11.key-1"] == [("sharp",)]
    assert edit_and_validate(xml_without_video, "split", 28).shots[-1].id == "shot-12"


def test_scenes_are_joined_started_and_moved(xml_without_video, tour_description):
    scenes, shots = tour_description.scenes, tour_description.shots
    edited = edit_and_validate(xml_without_video, "join", scenes[1].id)
    assert edited.scenes[0].span.end_exclusive == scenes[2].span.start
    assert edited.shots == shots

    edited = edit_and_validate(xml_without_video, "scene", shots[1].id)
    new_scene = edited.scenes[1]
    assert new_scene.span.start == shots[1].span.start
    assert find_manual_boundary_ids(edited) == {new_scene.id}

    edited = edit_and_validate(xml_without_video, "move", new_scene.id, shots[2].span.start)
    assert edited.scenes[1].span.start == shots[2].span.start
    assert edited.shots == shots
    assert len(edit_and_validate(xml_without_video, "join", scenes[0].id, scenes[-1].id).scenes) == 1


def test_move_also_moves_the_scene_boundary_and_the_transition(xml_without_video, tour_description):
    openings = tour_description.get_shot_openings()
    shot_id = next(shot_id for shot_id, opening in openings.items() if opening.transition)
    old_transition = openings[shot_id].transition
    old_start = next(shot for shot in tour_description.shots if shot.id == shot_id).span.start
    assert old_start in [scene.span.start for scene in tour_description.scenes]
    offset = Fraction(2, 25)
    edited = edit_and_validate(xml_without_video, "move", shot_id, old_start + offset)
    expected_transition = replace(old_transition, span=old_transition.span.shift_by(offset))
    assert edited.get_shot_openings()[shot_id].transition == expected_transition
    assert [scene.id for scene in edited.scenes] == [scene.id for scene in tour_description.scenes]
    assert old_start not in [scene.span.start for scene in edited.scenes]


def test_transition_is_added_changed_and_removed(xml_without_video):
    opening = edit_and_validate(xml_without_video, "transition", "shot-3", "wipe", "0.4").get_shot_openings()["shot-3"]
    assert (opening.kind, opening.transition.span.duration) == ("wipe", Fraction("0.4"))
    edit_and_validate(xml_without_video, "note", opening.transition.id, "optical")
    edited = edit_and_validate(xml_without_video, "transition", "shot-3", "fade")
    assert edited.get_shot_openings()["shot-3"].transition.span == opening.transition.span
    edited = edit_and_validate(xml_without_video, "transition", "shot-3", "cut")
    assert edited.get_shot_openings()["shot-3"] == ("cut", None)
    assert [shot.annotations for shot in edited.shots if shot.annotations] == [("optical",)]


@pytest.mark.parametrize("fixture_name", ["xml_without_video", "xml_with_video"])
def test_reset_restores_detected_boundaries_and_preserves_titles(request, tour_description, fixture_name):
    path = request.getfixturevalue(fixture_name)
    for arguments in (
        ("split", 1.2),
        ("join", "shot-4"),
        ("move", "shot-7", 16),
        ("join", "scene-3"),
        ("confirm", "shot-2"),
    ):
        edit_and_validate(path, *arguments)
    edit_and_validate(path, "title", "shot-1", "Pad")
    result = edit_and_validate(path, "reset")
    assert get_start_by_id(result.shots) == get_start_by_id(tour_description.shots)
    assert get_start_by_id(result.scenes) == get_start_by_id(tour_description.scenes)
    assert result.transitions == tour_description.transitions
    assert result.shots[0].title == "Pad"
    assert not has_manual_edits(result)


@pytest.mark.parametrize(
    ("arguments", "expected_error"),
    [
        ("split 99", "outside the video"),
        ("split 0", "shot-1 already starts"),
        ("split noon", "not a time"),
        ("split 10:00:01:25", "not a timecode at 25"),
        ("join shot-1", "starts the video"),
        ("join shot-99", "no segment 'shot-99'"),
        ("join shot-2 scene-2", "two shots or two scenes"),
        ("move shot-2 20", "only between"),
        ("move shot-2", "move takes SEGMENT TIME"),
        ("transition shot-2 swirl", "must be one of cut"),
        ("title shot-1.key-1 x", "can have a title, got shot-1.key-1"),
        ("unnote shot-1 x", "no note"),
        ("paint shot-1", "action must be one of split, .*, got 'paint'"),
        ("reset now", "reset takes no values, got 1 value"),
    ],
)
def test_invalid_edit_raises_and_leaves_the_file_unchanged(xml_without_video, arguments, expected_error):
    original_xml = xml_without_video.read_bytes()
    with pytest.raises(OptionError, match=expected_error):
        mp7gen.edit(xml_without_video, *arguments.split())
    assert xml_without_video.read_bytes() == original_xml


def test_edits_are_searchable_immediately_and_report_set_by(xml_without_video, store, run_cli):
    mp7gen.ingest(xml_without_video, store)
    stored_xml = store / "tour.xml"
    assert len(mp7gen.search(store, max_confidence=1)) == 10
    result = run_cli("edit", stored_xml, "confirm", "shot-3")
    assert result.stdout == b"store/tour.xml: the start of shot-3 is confirmed\n"
    edit_and_validate(stored_xml, "note", "shot-3", "<crane> & tug")
    assert "shot-3" not in [hit.segment for hit in mp7gen.search(store, max_confidence=1)]
    assert [(hit.segment, hit.set_by) for hit in mp7gen.search(store, text="crane")] == [("shot-3", "person")]
    assert b"cut (person)" in run_cli("show", stored_xml).stdout
    rows = list(csv.DictReader(mp7gen.export_as(stored_xml, "csv").decode("utf-8-sig").splitlines()))
    assert (rows[0]["confidence"], rows[0]["set_by"]) == ("", "")
    assert (rows[2]["confidence"], rows[2]["set_by"]) == ("1.0", "person")
    assert '"set_by": "person"' in json.dumps(json.loads(run_cli("show", stored_xml, "--json").stdout))


def test_concurrent_edits_are_all_preserved(xml_without_video):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: mp7gen.edit(xml_without_video, "note", "video", f"note {number}"), range(8)))
    assert sorted(mp7gen.read(xml_without_video).metadata.annotations) == [f"note {number}" for number in range(8)]


def test_each_action_usage_matches_its_function_and_the_help_text(run_cli):
    help_text = run_cli("edit", "--help", text=True).stdout
    for name, action in EDIT_ACTIONS.items():
        _, *parameters = inspect.signature(action.function).parameters.values()
        positional_parameters = [parameter for parameter in parameters if parameter.kind != parameter.KEYWORD_ONLY]
        optional_in_signature = [parameter.default is None for parameter in positional_parameters]
        optional_in_usage = [word.startswith("[") for word in action.usage.split()]
        assert optional_in_signature == optional_in_usage
        assert f"  {name} {action.usage} " in help_text


@pytest.mark.parametrize("segment_id", ["video", "shot-2"])
def test_unnote_reverts_note(xml_without_video, segment_id):
    with_first_note = edit_and_validate(xml_without_video, "note", segment_id, "first")
    assert edit_and_validate(xml_without_video, "note", segment_id, "second") != with_first_note
    assert edit_and_validate(xml_without_video, "unnote", segment_id, "second") == with_first_note
