"""Decide which languages the `writing` pass reads, and whether a finished pass must run again for others."""

from collections.abc import Sequence
from dataclasses import replace

from mp7gen.model import Track, TrackKind
from mp7gen.model.unread_text import DETECTED_LANGUAGES_SETTING, LANGUAGES_SETTING, TESSERACT_DATA_SETTING
from mp7gen.recognition.base import PassOptions
from mp7gen.recognition.ocr.scripts import SCRIPT_BY_LANGUAGE, select_script_languages

LATIN_MARKER = "Latn"  # among detected languages, it says that most of the text is Latin


def choose_languages(options: PassOptions) -> tuple[str, ...]:
    """Return the languages in other scripts that `options` ask for. The option outranks the record and the speech."""
    expected_languages = [options.language] if options.language else options.context_languages
    return select_script_languages([*expected_languages, *(options.detected_languages or ())])


def is_mostly_latin(options: PassOptions) -> bool:
    """Return whether the only languages in other scripts were detected in a minority of the lines."""
    is_expected = bool(choose_languages(replace(options, detected_languages=None)))
    return not is_expected and LATIN_MARKER in (options.detected_languages or ())


def _list_setting(track: Track, name: str) -> list[str]:
    return str(track.get_setting(name) or "").split()


def has_new_tesseract_data(track: Track) -> bool:
    """Return whether `track` has unread text, and Tesseract's installed data has changed since."""
    if not (data_digest := track.get_setting(TESSERACT_DATA_SETTING)):
        return False
    from mp7gen.recognition.ocr.tesseract_engine import compute_data_digest, list_installed_data

    return data_digest != compute_data_digest(list_installed_data())


def has_read_languages(track: Track, options: PassOptions) -> bool:
    """Return whether `track` was read in every language that `options` ask for."""
    return set(choose_languages(options)) <= set(_list_setting(track, LANGUAGES_SETTING))


def plan_repeat(options: PassOptions, tracks: Sequence[Track]) -> PassOptions | None:
    """Return the options for a second run, if the new `tracks` reveal a language that the first run did not read."""
    if options.detected_languages is not None:
        return None
    spoken_languages = [track.language for track in tracks if track.kind is TrackKind.SPEECH and track.language]
    options = replace(options, context_languages=(*options.context_languages, *spoken_languages))
    known_scripts = [SCRIPT_BY_LANGUAGE[code] for code in choose_languages(options)]
    detected_languages = tuple(
        code
        for track in tracks
        for code in _list_setting(track, DETECTED_LANGUAGES_SETTING)
        if SCRIPT_BY_LANGUAGE.get(code) not in known_scripts
    )
    options = replace(options, detected_languages=detected_languages)
    read_languages = {code for track in tracks for code in _list_setting(track, LANGUAGES_SETTING)}
    return None if set(choose_languages(options)) <= read_languages else options
