"""Tests of how `vocabulary` and the catalogue's names reach the speech pass."""

from dataclasses import replace

import pytest

import mp7gen
from mp7gen.errors import LimitError, Mp7genError, OptionError
from mp7gen.recognition import registry
from mp7gen.recognition.base import PassResult, RecognizedSegment, TrackPass
from mp7gen.recognition.recognition_options import RecognitionOptions
from mp7gen.recognition.speech.vocabulary_option import MAX_TERM_COUNT, parse_vocabulary
from tests.store.builders import write_block_video


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_terms_come_from_lists_and_files(tmp_path, encoding):
    (path := tmp_path / "names").write_bytes("Zoe\u0308\r\n\r\n Le  Havre \r\nWebb".encode(encoding))
    assert parse_vocabulary(["Webb, JWST", str(path)]) == ("Webb", "JWST", "Zo\u00eb", "Le Havre")


def test_invalid_vocabulary_is_refused(tmp_path):
    for name in "missing.txt", "missing.CSV":
        with pytest.raises(Mp7genError, match=name):
            parse_vocabulary(str(tmp_path / name))
    (path := tmp_path / "latin.txt").write_bytes(b"Zo\xeb\n")
    with pytest.raises(OptionError, match="must be UTF-8"):
        parse_vocabulary(path)
    with pytest.raises(LimitError, match="the limit is"):
        parse_vocabulary("a," * (MAX_TERM_COUNT + 1))
    with pytest.raises(OptionError, match="needs --recognise speech"):
        RecognitionOptions.from_arguments("writing", None, "Webb")


class VocabularyEchoPass(TrackPass):
    def __init__(self, options, thread_count):
        self._text = " ".join(options.vocabulary)

    def build_result(self, end_seconds):
        return PassResult([RecognizedSegment(0, 1, self._text, 1)])


def test_ingest_adds_the_catalogue_names_and_keeps_a_stored_transcript(tmp_path, monkeypatch, recorded_jobs):
    spec = replace(registry.PASS_SPECS["speech"], import_pass_class=lambda: VocabularyEchoPass)
    monkeypatch.setitem(registry.PASS_SPECS, "speech", spec)
    video, store = write_block_video(tmp_path / "blocks.mp4", 1), tmp_path / "store"
    (catalogue := tmp_path / "catalogue.csv").write_text("file,director\nblocks.mp4,Grierson\n")

    def ingest_transcript(is_kept=False, **options):
        report = mp7gen.ingest(video, store, recognise="speech", **options)
        assert any("vocabulary was not used" in warning for warning in report.warnings) == is_kept
        (track,) = (track for track in mp7gen.read(store / "blocks.mp4.xml").tracks if track.id == "speech")
        return track.cues[0].text

    assert ingest_transcript(metadata=catalogue, vocabulary="Webb") == "Webb Grierson"
    monkeypatch.setitem(registry.PASS_SPECS, "speech", replace(spec, default_model="a/newer-default"))
    assert ingest_transcript(is_kept=True, vocabulary="Havre") == "Webb Grierson"
    assert ingest_transcript(vocabulary="Havre", force=True) == "Havre Grierson"
