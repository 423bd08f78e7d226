"""The track settings in which the `writing` pass records its languages, and the text that it saw and could not read."""

from collections.abc import Iterable

from mp7gen.model import Track

UNREAD_TEXT_SETTING = "unread-text"  # a message for the user, with the remedy
TESSERACT_DATA_SETTING = "tesseract-data"  # with unread text, a digest of the names of the data that was installed
LANGUAGES_SETTING = "text-languages"  # the languages in other scripts that the pass tried to read, separated by spaces
# The languages that the pass identified in unread text. The pass is then repeated with them, so it is not stored.
DETECTED_LANGUAGES_SETTING = "detected-text-languages"


def list_unread_text_notices(tracks: Iterable[Track]) -> list[str]:
    return [notice for track in tracks if (notice := track.get_setting(UNREAD_TEXT_SETTING))]
