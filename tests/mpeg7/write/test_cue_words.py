"""Speakers and word times are written as valid XML, and are realigned after a change in a text editor."""

from dataclasses import replace
from fractions import Fraction

import pytest

import mp7gen
from mp7gen.editing.editor import Editor
from mp7gen.model import Cue, Span, Track, TrackKind, Word
from tests.mpeg7.examples import make_description_with_cuts

WORDS = Word("Ask", 0, 300), Word("<Smith>", 400, 800), Word("now", 1500, 2000)
CUE = Cue("cue-1", Span(Fraction(2), Fraction(4)), "Ask <Smith> now", None, ("note",), None, "A & B", WORDS)


def write_cue(tmp_path, cue=CUE, kind=TrackKind.SPEECH):
    description = replace(make_description_with_cuts([0, 300]), tracks=(Track("track", kind, (cue,)),))
    path = tmp_path / "video.xml"
    path.write_bytes(mp7gen.to_xml(description))
    return path


@pytest.mark.parametrize("kind", [TrackKind.SPEECH, TrackKind.WRITING, TrackKind.NOTES])
@pytest.mark.parametrize("speaker", [CUE.speaker, CUE.text, "note"])
def test_round_trip(tmp_path, kind, speaker):
    path = write_cue(tmp_path, replace(CUE, speaker=speaker), kind)
    assert mp7gen.validate(path) == []
    assert mp7gen.read(path).tracks[0].cues == (replace(CUE, speaker=speaker),)


def test_word_deleted_in_a_text_editor_is_not_written_or_published(tmp_path):
    path = write_cue(tmp_path)
    path.write_text(path.read_text("utf-8").replace(">Ask &lt;Smith&gt; now<", ">Ask now<"), "utf-8")
    description = mp7gen.read(path)
    assert description.tracks[0].cues[0].words == (WORDS[0], WORDS[2])
    assert b"Smith" not in mp7gen.to_xml(description) + mp7gen.export_as(path, "mpeg7")
    editor = Editor(description)
    editor.set_cue_text("cue-1", "")
    assert b"Smith" not in mp7gen.to_xml(editor.description)


def test_words_keep_their_times_if_a_text_editor_extends_the_cue(tmp_path):
    path = write_cue(tmp_path)
    xml = path.read_text("utf-8").replace(">T00:00:02:0F", ">T00:00:01:0F").replace(">PT2S0N", ">PT3S0N")
    path.write_text(xml, "utf-8")
    assert mp7gen.read(path).tracks[0].cues[0].words[0] == Word("Ask", 1000, 1300)


@pytest.mark.parametrize("times", ["", "Ask 0", "Ask -1 2", "Ask ² 3", f"Ask 0 {'9' * 5000}"], ids=range(5))
def test_malformed_word_times_leave_the_text_readable(tmp_path, times):
    path = write_cue(tmp_path, replace(CUE, text="Ask", words=WORDS[:1]))
    path.write_text(path.read_text("utf-8").replace('"Ask 0 300"', f'"{times}"'), "utf-8")
    assert mp7gen.read(path).tracks[0].cues == (replace(CUE, text="Ask", words=()),)
