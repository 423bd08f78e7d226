"""Test that reusing the unchanged parts of a description gives the same results as processing all of it."""

import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

import mp7gen
from mp7gen.common.result_cache import ResultCache
from mp7gen.editing.edit_actions import apply_edit
from mp7gen.editing.editor import Editor
from mp7gen.errors import DescriptionError, OptionError
from mp7gen.model.segments import group_segments_by_level, iter_segments, map_segments
from mp7gen.mpeg7.write.description_writer import DescriptionWriter, to_xml
from mp7gen.mpeg7.write.preservation import merge_originals
from mp7gen.mpeg7.write.xml_renderer import render_xml
from mp7gen.store.record_builder import build_record
from tests.mpeg7.examples import make_full_description

# Reading does not return some of these as they are.
TEXTS = "Quay", "<a> & b", "two  words", "bell\x07", "line\r\nbreak", "港", ""
UNKNOWN_XML = b"<!-- checked -->"


def choose_edit(rng, description):
    segment = rng.choice([*description.shots, *description.scenes, rng.choice(list(iter_segments(description)))]).id
    cue = rng.choice([cue.id for track in description.tracks for cue in track.cues] or ["cue-0"])
    start, end = sorted(f"{rng.uniform(0, float(description.span.end_exclusive)):.2f}" for _ in range(2))
    text = rng.choice(TEXTS)
    return rng.choice(
        [
            *((action, segment, text) for action in ("title", "note", "add-subject")),
            *((action, segment) for action in ("join", "confirm", "scene")),
            *((action, cue, text) for action in ("text", "speaker", "note")),
            ("split", start),
            ("move", segment, start),
            ("transition", segment, "dissolve"),
            ("retime", cue, start, end),
            ("split-cue", cue, start),
            ("join-cue", cue),
            ("add-cue", rng.choice(description.tracks).id, start, end, text),
            ("set", rng.choice(["title", "keywords", "shelf"]), text),
        ]
    )


def edit_description(description, action, *values):
    editor = Editor(description)
    apply_edit(editor, action, values)
    return editor.description


def serialize_without_reuse(description):
    base_xmls = [render_xml(original.as_read, strict=False) for original in description.originals]
    return merge_originals(render_xml(description), description.originals, base_xmls, "the test", {})


@pytest.mark.parametrize("seed", range(2))
def test_random_edits_give_the_same_bytes_description_and_record_as_full_processing(seed):
    rng, writer, counts = random.Random(seed), DescriptionWriter(), Counter()
    xml, record_cache = to_xml(make_full_description()), ResultCache()
    description = mp7gen.read(xml)
    for step in range(40):
        if step == 34:
            xml = xml.replace(b"<MediaTime>", UNKNOWN_XML + b"<MediaTime>", 1)
            description = mp7gen.read(xml)
        edit_arguments = choose_edit(rng, description)
        try:
            expected_xml = serialize_without_reuse(edit_description(mp7gen.read(xml), *edit_arguments))
        except OptionError:
            continue
        edited = edit_description(description, *edit_arguments)
        xml, description = writer.serialize_and_read(edited)
        assert xml == expected_xml, edit_arguments
        assert (UNKNOWN_XML in xml) == (step >= 34)
        assert repr(description) == repr(mp7gen.read(xml)), edit_arguments
        assert description.originals[0].xml == xml
        assert build_record(description, xml, record_cache) == build_record(mp7gen.read(xml), xml)
        counts[description.scenes is edited.scenes] += 1
    assert counts[True] > counts[False] > 0
    assert not mp7gen.validate(xml)


@pytest.mark.parametrize(
    ("level", "changes", "cause"),
    [
        ("shot", {"confidence": 2.0}, "Confidence"),
        ("cue", {"language": "not a language"}, "lang"),
        ("cue", {"id": "shot-1"}, "used twice"),
        ("keyframe", {"id": "subtitles.cue-1"}, "used twice"),
    ],
)
def test_invalid_change_is_refused_after_a_valid_edit(level, changes, cause):
    writer = DescriptionWriter()
    _, description = writer.serialize_and_read(mp7gen.read(to_xml(make_full_description())))
    target = group_segments_by_level(description)[level][-1]
    invalid = map_segments(description, lambda segment: replace(segment, **changes) if segment is target else segment)
    with pytest.raises(DescriptionError, match=cause):
        writer.serialize(invalid)


def test_cues_are_rendered_again_when_the_language_of_their_track_changes():
    writer = DescriptionWriter()
    _, description = writer.serialize_and_read(mp7gen.read(to_xml(make_full_description())))
    changed = replace(description, tracks=tuple(replace(track, language="cy") for track in description.tracks))
    assert writer.serialize(changed) == serialize_without_reuse(changed)


def test_a_description_in_an_older_format_is_canonical_after_its_first_edit():
    description = mp7gen.read(Path(__file__).parents[1] / "format-3.xml")
    xml = to_xml(edit_description(description, "title", description.shots[0].id, "Quay"))
    assert xml == render_xml(mp7gen.read(xml))
