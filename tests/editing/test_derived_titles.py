"""Derived titles in files: manual edits outrank them, and they reach the outputs without becoming manual."""

import json
import re
import shutil
import time
from dataclasses import replace
from pathlib import Path

import pytest

import mp7gen
from mp7gen.analysis.titles.key_phrases import KeyPhraseExtractor
from mp7gen.analysis.titles.scene_titles import refresh_titles
from mp7gen.editing.editor import Editor
from mp7gen.editing.scene_detail import apply_scene_detail
from mp7gen.export.results.outline_json import render_outline_json
from mp7gen.export.results.outline_text import render_outline_text
from mp7gen.model import TrackKind
from mp7gen.model.baseline import has_annotations, has_manual_edits
from tests.conftest import PROJECT_ROOT
from tests.titled_scenes import list_titles, make_description, make_track

SPEECH = make_track(
    TrackKind.SPEECH, (5, 8, "Boats leave at dawn."), (20, 23, "Gulls circle."), (35, 38, "The nets are mended.")
)
DESCRIBED = refresh_titles(make_description(SPEECH))
TITLES = [("Boats leave at dawn", "speech"), ("The nets are mended", "speech"), (None, None)]
TITLE_XML = "<Title>Boats leave at dawn</Title>"


@pytest.fixture
def path(store):
    mp7gen.write(DESCRIBED, "harbour.xml")
    return Path("harbour.xml")


def replace_text(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_edit_ranks_phrases_only_for_the_scenes_that_it_changes(path, monkeypatch):
    ranked_texts, rank_phrases = [], KeyPhraseExtractor.rank_phrases

    def record_cues(extractor, cues, min_term_count):
        ranked_texts.extend(cue.text for cue in cues)
        return rank_phrases(extractor, cues, min_term_count)

    monkeypatch.setattr(KeyPhraseExtractor, "rank_phrases", record_cues)
    mp7gen.edit(path, "title", "scene-3", "Dusk")
    assert ranked_texts == []
    replace_text(path, "The nets are mended.", "The sails are mended.")
    mp7gen.edit(path, "title", "scene-3", "Night")
    assert ranked_texts == ["The sails are mended."]
    assert list_titles(mp7gen.read(path))[:2] == [TITLES[0], ("The sails are mended", "speech")]


def test_title_is_plain_mpeg7_and_no_manual_edit(path):
    description = mp7gen.read(path)
    assert TITLE_XML in path.read_text()
    assert mp7gen.validate(path) == []
    assert description == DESCRIBED
    assert list_titles(description) == TITLES
    assert not has_annotations(description)
    assert not has_manual_edits(description)


@pytest.mark.parametrize(
    ("change_title", "expected"),
    [
        (lambda path: mp7gen.edit(path, "title", "scene-1", "Dawn"), "Dawn"),
        (lambda path: replace_text(path, TITLE_XML, "<Title>Dawn</Title>"), "Dawn"),
        (lambda path: replace_text(path, TITLE_XML, f"{TITLE_XML}<Title>Dawn</Title>"), "Dawn"),
        (lambda path: mp7gen.edit(path, "title", "scene-1", ""), None),
        (lambda path: replace_text(path, TITLE_XML, "<Title/>"), None),
        (
            lambda path: replace_text(
                path, f"<CreationInformation><Creation>{TITLE_XML}</Creation></CreationInformation>", ""
            ),
            None,
        ),
    ],
    ids=["set", "retyped", "added", "cleared", "emptied", "line deleted"],
)
def test_manual_title_or_deletion_survives_edits_and_a_new_description(path, change_title, expected):
    change_title(path)
    for rewrite in (lambda: mp7gen.edit(path, "move", "scene-2", 15), lambda: mp7gen.write(DESCRIBED, path)):
        rewrite()
        first_scene = mp7gen.read(path).scenes[0]
        assert (first_scene.title, first_scene.derived_title, first_scene.annotations) == (expected, None, ())
        assert mp7gen.validate(path) == []


def test_titles_follow_scene_and_transcript_edits(path):
    replace_text(path, TITLE_XML, f"<!-- checked -->{TITLE_XML}")
    mp7gen.edit(path, "scene", "shot-2")
    mp7gen.edit(path, "text", "speech.cue-1", "Goats leave at dusk.")
    assert [title for title, _ in list_titles(mp7gen.read(path))] == [
        "Goats leave at dusk", "Gulls circle", "The nets are mended", None
    ]  # fmt: skip
    mp7gen.edit(path, "join", "scene-1", "scene-3")
    assert not has_annotations(mp7gen.read(path))
    assert len(re.findall("<Title>[^<]", path.read_text())) == 1


@pytest.mark.parametrize("level", ["shot", "scene"])
@pytest.mark.parametrize("export_format", ["csv", "otio", "edl"])
def test_applying_an_exported_list_makes_no_title_manual(path, export_format, level):
    list_path = Path(f"list.{export_format}")
    list_path.write_bytes(mp7gen.export_as(path, export_format, level=level))
    mp7gen.edit(path, "text", "speech.cue-1", "Goats leave at dusk.")
    assert list_titles(mp7gen.edit(path, "apply", list_path)) == [("Goats leave at dusk", "speech"), *TITLES[1:]]


def test_title_changed_in_a_shot_list_is_manual(path):
    Path("list.csv").write_bytes(mp7gen.export_as(path, "csv", level="scene"))
    replace_text(Path("list.csv"), "Boats leave at dawn", "Dawn")
    assert list_titles(mp7gen.edit(path, "apply", "list.csv")) == [("Dawn", None), *TITLES[1:]]


@pytest.mark.parametrize(
    "export_format", ["vtt", "ffmetadata", "csv", "otio", "pbcore", "ebucore", "opencast", "mpeg7"]
)
def test_title_is_exported(export_format):
    assert re.search(rb"The nets are mended[^.]", mp7gen.export_as(DESCRIBED, export_format))


def test_show_marks_the_title():
    assert b'"Boats leave at dawn" (machine: speech)' in render_outline_text(DESCRIBED)
    scene = json.loads(render_outline_json(DESCRIBED))["scenes"][0]
    assert (scene["title"], scene["title_by"], scene["title_evidence"]) == ("Boats leave at dawn", "machine", "speech")


def test_stored_video_gains_titles_without_being_decoded(store, samples_directory, recorded_jobs):
    store.mkdir()
    shutil.copy(PROJECT_ROOT / "tests/store/format-3/bulletin.mp4.xml", store)
    shutil.copy(samples_directory / "bulletin.mp4", store)
    for expected_action in ("updated", "unchanged"):
        assert [outcome.action for outcome in mp7gen.ingest(store / "bulletin.mp4", store).outcomes] == [
            expected_action
        ]
    assert set(dict(recorded_jobs)) == {"hash_video"}
    assert list_titles(mp7gen.read(store / "bulletin.mp4.xml"))[0] == ("THE WEEK IN PICTURES", "writing")
    [hit] = mp7gen.search(store, text="week pictures", level="scene")
    assert "THE WEEK IN PICTURES" in hit.summary


def test_titles_follow_the_scene_detail_and_a_deleted_one_stays_deleted():
    scores = tuple((shot.span.start, 0.0) for shot in DESCRIBED.shots)
    editor = Editor(replace(DESCRIBED, baseline=replace(DESCRIBED.baseline, scene_scores=scores)))
    finest = apply_scene_detail(editor.description, 1)
    assert [scene.display_title for scene in finest.scenes[:2]] == ["Boats leave at dawn", "Gulls circle"]
    editor.set_title("scene-1", "")
    finest = apply_scene_detail(editor.description, 1)
    assert [scene.display_title for scene in finest.scenes[:2]] == [None, "The nets are mended"]


def test_stored_description_gains_titles_without_its_video(store):
    store.mkdir()
    mp7gen.write(make_description(SPEECH), store / "harbour.xml")
    assert [outcome.action for outcome in mp7gen.ingest([], store).outcomes] == ["updated"]
    assert list_titles(mp7gen.read(store / "harbour.xml")) == TITLES
    # The description is read again until one run has seen it unchanged, with a timestamp that is old enough to trust.
    deadline = time.monotonic() + 30
    while mp7gen.ingest([], store).outcomes:
        assert time.monotonic() < deadline
    (store / "harbour.xml").write_bytes(mp7gen.to_xml(make_description(SPEECH)))
    assert [outcome.action for outcome in mp7gen.ingest([], store).outcomes] == ["updated"]
