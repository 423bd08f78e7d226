"""Tests of how the `writing` pass chooses its languages. They need no model."""

from pathlib import Path

import pytest

from mp7gen.ingestion.catalogue_records import CatalogueRecords
from mp7gen.ingestion.catalogue_rows import Sheet, SheetRow
from mp7gen.model import Metadata, Track, TrackKind
from mp7gen.recognition.ocr.language_choice import choose_languages, is_mostly_latin
from mp7gen.recognition.ocr.scripts import has_vietnamese_spelling, select_script_languages
from mp7gen.recognition.recognition_options import RecognitionOptions

WRITING = RecognitionOptions.from_arguments("writing")


def build_writing_track(*settings):
    return Track("writing", TrackKind.WRITING, settings=(("model", "rapidocr"), *settings))


def test_only_languages_in_other_scripts_are_selected():
    assert select_script_languages(["de", "gre", None, "sr-Latn", "rus", "ru-RU", "ja"]) == ("el", "ru")


def test_option_outranks_the_record():
    options = RecognitionOptions.from_arguments("writing", "uk").add_context_languages(["ru"])
    assert choose_languages(options.passes["writing"]) == ("uk",)


@pytest.mark.parametrize(
    ("spoken_language", "settings", "expected_languages", "is_latin"),
    [
        ("uk", [], ("uk",), False),
        ("uk", [("detected-text-languages", "ru el")], ("uk", "el"), False),
        ("en", [("detected-text-languages", "ru Latn")], ("ru",), True),
    ],
)
def test_pass_is_repeated_once_for_a_new_language(spoken_language, settings, expected_languages, is_latin):
    tracks = [Track("speech", TrackKind.SPEECH, language=spoken_language), build_writing_track(*settings)]
    repeated = WRITING.plan_repeat(tracks)
    options = repeated.passes["writing"]
    assert (choose_languages(options), is_mostly_latin(options)) == (expected_languages, is_latin)
    assert not repeated.plan_repeat(tracks).passes


def test_pass_is_not_repeated_for_a_latin_or_known_language():
    speech_tracks = [Track("speech", TrackKind.SPEECH, language=language) for language in ("de", "ru")]
    assert not WRITING.plan_repeat([speech_tracks[0], build_writing_track()]).passes
    assert not WRITING.plan_repeat([speech_tracks[1], build_writing_track(("text-languages", "ru"))]).passes


def test_stored_track_is_redone_only_for_a_script_that_it_did_not_read():
    def is_redone(language, *settings):
        options = RecognitionOptions.from_arguments("writing", language)
        return bool(options.exclude_completed_passes([build_writing_track(*settings)]).passes)

    assert [is_redone("de"), is_redone("ru"), is_redone("ru", ("text-languages", "ru"))] == [False, True, False]


def test_catalogue_row_is_found_by_name_and_directory():
    languages_by_file = {"a/film.mp4": "ru", "b\\film.mp4": "el", "news": "he"}
    rows = [SheetRow(1, file, Metadata(languages=(language,))) for file, language in languages_by_file.items()]
    catalogue = CatalogueRecords(Sheet(Path("catalogue.csv"), rows))
    found = [catalogue.find_metadata(Path(path)).languages for path in ("b/film.mp4", "c/film.mp4", "c/News.mkv")]
    assert found == [("el",), (), ("he",)]


@pytest.mark.parametrize(
    ("text", "is_vietnamese"),
    [("Thành ph Hà Ni, ngưi Vit", True), ("L'été à Besançon", False), ("Café de Paris", False), ("No can do", False)],
)
def test_vietnamese_is_recognised_without_its_vowels(text, is_vietnamese):
    assert has_vietnamese_spelling(text) == is_vietnamese
