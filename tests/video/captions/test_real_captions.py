"""Compare the captions of real broadcasts with the text that other decoders read from them."""

import re
import shutil

import pytest

import mp7gen

pytestmark = pytest.mark.footage


def read_words(source_path, directory, service):
    """Return the words of `service`, from a copy that has no sidecars."""
    description = mp7gen.describe(shutil.copy(source_path, directory), threads=1)
    [track] = [track for track in description.tracks if track.get_setting("service") == service]
    return " ".join(cue.text for cue in track.cues).split()


def test_teletext(shared_directory, tmp_path):
    directory = shared_directory / "footage/captions"
    text = (directory / "teletext-fr.expected.srt").read_text(encoding="utf-8-sig")
    expected_words = re.sub(r"\d+\n.* --> .*", "", text).split()
    assert read_words(directory / "teletext-fr.ts", tmp_path, "page 889") == expected_words


def test_cea708(shared_directory, tmp_path):
    directory = shared_directory / "footage/captions"
    log = (directory / "cea608-708-bunny.expected-service1.txt").read_text(encoding="utf-8")
    # The log also has the text that is loaded after the last command that shows a window.
    expected_words = " ".join(re.findall('"(.*?)"', log.rpartition("{TGW")[0])).split()
    assert read_words(directory / "cea608-708-bunny.ts", tmp_path, "service 1, CC1") == expected_words
