"""Cues are added, retimed, split, joined and given speakers, and these edits survive a new result of their pass."""

from dataclasses import replace

import pytest

import mp7gen
from mp7gen.editing.edit_actions import apply_edit
from mp7gen.editing.editor import Editor
from mp7gen.editing.merge.track_merge import merge_tracks, update_tracks
from mp7gen.errors import OptionError
from mp7gen.model import Span, Word
from mp7gen.model.baseline import find_edited_cue_ids, has_manual_edits
from tests.cue_examples import build_cue, build_description, build_timed_cue, build_track, list_cues

FIRST, SECOND = build_timed_cue(1, "Good evening. Here it is", 400, 100), build_timed_cue(5, "Thank you", 500)
SPEECH = build_track("speech", FIRST, SECOND)


def apply_edits(*edits, tracks=(SPEECH,)):
    editor = Editor(build_description(*tracks))
    for action, *values in edits:
        apply_edit(editor, action, values)
    return editor.description


@pytest.mark.parametrize(
    ("position", "first_end", "second_start"), [("here", 1.9, 2), ("1.95", 1.95, 1.95), (2.1, 2.1, 2.1)]
)
def test_split_at_words_or_time(position, first_end, second_start):
    (track,) = apply_edits(("split-cue", "speech.cue-1", position)).tracks
    assert list_cues(track)[:2] == [(1, first_end, "Good evening."), (second_start, 3.4, "Here it is")]
    assert [cue.id for cue in track.cues] == ["speech.cue-1", "speech.cue-3", "speech.cue-2"]
    assert track.cues[1].span.start * 1000 + track.cues[1].words[1].start_ms == 2500


def test_split_and_join_without_spaces_or_word_times():
    track = build_track("subtitles-1", build_cue(0, 6, "今日は雨です"))
    split = ("split-cue", "subtitles-1.cue-1", "雨")
    assert list_cues(apply_edits(split, tracks=[track]).tracks[0]) == [(0, 3, "今日は"), (3, 6, "雨です")]
    assert apply_edits(split, ("join-cue", "subtitles-1.cue-2"), tracks=[track]).tracks == (track,)


def test_join_keeps_word_times_annotations_and_speaker():
    edits = ("note", "speech.cue-2", "faint"), ("speaker", "speech.cue-2", "Host"), ("join-cue", "speech.cue-2")
    (cue,) = apply_edits(*edits).tracks[0].cues
    assert (cue.text, cue.annotations, cue.speaker) == ("Good evening. Here it is Thank you", ("faint",), "Host")
    assert cue.words == (*FIRST.words, Word("Thank", 4000, 4500), Word("you", 4500, 5000))


@pytest.mark.parametrize(
    ("text", "values", "expected_texts"),
    [
        ("Oh no no no", ("no", "first"), ["Oh", "no no no"]),
        ("Oh no no no", ("no no", "last"), ["Oh no", "no no"]),
        ("It is in room 5", ("5", "last"), ["It is in room", "5"]),
    ],
)
def test_split_at_an_occurrence_of_repeated_words_or_of_a_number(text, values, expected_texts):
    (track,) = apply_edits(("add-cue", "speech", 4, 9, text), ("split-cue", "speech.cue-1", *values), tracks=()).tracks
    assert [cue.text for cue in track.cues] == expected_texts


@pytest.mark.parametrize(
    ("edit", "expected_error"),
    [
        (("add-cue", "speech", 3, 2, "x"), "END must be after START"),
        (("add-cue", "speech", 99, 101, "x"), "within the media"),
        (("add-cue", "speech", 1, 2, " "), "must not be empty"),
        (("add-cue", "lyrics", 1, 2, "x"), "existing track .speech .en.. or one of speech, subtitles"),
        (("retime", "shot-1", 1, 2), "not a cue"),
        (("retime", "speech.cue-1", "soon", 2), "not a time"),
        (("split-cue", "speech.cue-1", 50), "neither a time inside"),
        (("split-cue", "speech.cue-1", "i"), "occurs 2 times"),
        (("split-cue", "speech.cue-1", "i", "second"), "must be first or last"),
        (("join-cue", "speech.cue-1"), "needs two cues"),
        (("join-cue", "speech.cue-2"), "different speakers"),
    ],
)
def test_invalid_edit_is_refused(edit, expected_error):
    with pytest.raises(OptionError, match=expected_error):
        apply_edits(("speaker", "speech.cue-1", "A"), ("speaker", "speech.cue-2", "B"), edit)


@pytest.mark.parametrize(
    "edit",
    [
        ("add-cue", "en", 1, 4, "[applause]"),
        ("retime", "speech.cue-2", 7, 9),
        ("split-cue", "speech.cue-1", "Here"),
        ("join-cue", "speech.cue-2"),
        ("speaker", "speech.cue-1", "Host", "speech.cue-2"),
    ],
)
def test_edit_survives_the_pass(edit):
    edited = apply_edits(edit)
    assert has_manual_edits(edited)
    assert update_tracks(edited, (SPEECH,)).tracks[0].cues == edited.tracks[0].cues
    shifted = build_track(
        "speech", *(replace(cue, span=cue.span.shift_by(cue.span.duration / 10)) for cue in SPEECH.cues)
    )
    merged = update_tracks(edited, (shifted,)).tracks[0]
    assert sorted((cue.text, cue.speaker) for cue in merged.cues) == sorted(
        (cue.text, cue.speaker) for cue in edited.tracks[0].cues
    )
    assert find_edited_cue_ids(merged) == find_edited_cue_ids(edited.tracks[0])


def test_named_speakers_do_not_freeze_the_text_and_are_never_lost():
    edited = apply_edits(("speaker", "speech.cue-1", "Host"), ("speaker", "speech.cue-2", "Guest"))
    (cue,) = update_tracks(edited, (build_track("speech", build_cue(1, 6, "Better text")),)).tracks[0].cues
    assert (cue.text, cue.speaker, cue.annotations) == ("Better text", "Host", ("Also spoken by Guest",))
    assert update_tracks(edited, (build_track("speech"),)).tracks[0].cues == edited.tracks[0].cues


def test_words_and_speakers_follow_a_slower_version():
    edited = apply_edits(("speaker", "speech.cue-2", "Host"))
    (track,), _ = merge_tracks(edited, build_description(), lambda span: Span(2 * span.start, 2 * span.end_exclusive))
    assert list_cues(track)[1] == (10, 12, "Thank you")
    assert (track.cues[1].speaker, track.cues[1].words) == ("Host", (Word("Thank", 0, 1000), Word("you", 1000, 2000)))
    assert find_edited_cue_ids(track) == set()


def test_changed_sidecar_replaces_only_the_speakers_that_nobody_corrected():
    def build_subtitles(*names):
        return build_track("subtitles-1", *(build_cue(i, i + 1, f"{i}", speaker=name) for i, name in enumerate(names)))

    edits = ("speaker", "subtitles-1.cue-1", "Host"), ("speaker", "subtitles-1.cue-2", "")
    merged = update_tracks(apply_edits(*edits, tracks=[build_subtitles(*"AAA")]), (build_subtitles(*"BAB"),))
    assert [cue.speaker for cue in merged.tracks[0].cues] == ["Host", None, "B"]


def test_cues_added_on_the_command_line_are_valid_searchable_and_kept_by_a_first_pass(tmp_path, run_cli):
    path = tmp_path / "reel.xml"
    mp7gen.write(build_description(), path)
    assert run_cli("edit", path, "add-cue", "speech", "0:20.1", "00:00:22:05", "Lighthouse <ahead>").returncode == 0
    description = mp7gen.edit(path, "speaker", "speech.cue-1", "Skipper")
    assert mp7gen.validate(path) == []
    for filters in {"said": "lighthouse"}, {"text": "skipper"}:
        assert len(list(mp7gen.search(tmp_path, **filters))) == 1
    (track,) = update_tracks(description, (SPEECH,)).tracks
    assert list_cues(track) == [*list_cues(SPEECH), (20.1, 22.2, "Lighthouse <ahead>")]
    assert len({cue.id for cue in track.cues}) == 3
