"""Test the names and media types of containers."""

import pytest

from mp7gen.filesystem.suffixes import AUDIO_SUFFIXES, IMAGE_SEQUENCE_SUFFIXES, VIDEO_SUFFIXES
from mp7gen.model import Media
from mp7gen.model.containers import get_container_format


@pytest.mark.parametrize(
    ("media", "expected_format"),
    [
        (Media("a%20b.MP4", container="mov"), ("MP4", "video/mp4")),
        (Media("https://example.org/a.mov?v=1.mp4", container="mov", codec="h264"), ("QuickTime", "video/quicktime")),
        (Media("a.mp4", container="mov", is_audio_only=True), ("MP4", "audio/mp4")),
        (Media("a.3gp", container="mov"), ("3GPP", "video/3gpp")),
        (Media("urn:film:1", container="mov", codec="h264"), ("MP4", "video/mp4")),
        (Media("urn:film:1", container="mov", codec="prores"), ("QuickTime", "video/quicktime")),
        (Media("a.webm", container="matroska"), ("WebM", "video/webm")),
        (Media("misnamed.mp4", container="mpegts"), ("MPEG-TS", "video/mp2t")),
        (Media("a.ogg", container="ogg"), ("Ogg", "video/ogg")),
        (Media("a.wma", container="asf", is_audio_only=True), ("ASF", "audio/x-ms-wma")),
        (Media("scan/0001.dpx", container="image2"), ("DPX", "image/dpx")),
        (Media(container="mp4"), ("MP4", "video/mp4")),
        (Media("a.bik", container="bink"), ("bink", None)),
        (Media(), None),
    ],
)
def test_container_format(media, expected_format):
    assert get_container_format(media) == expected_format


def test_every_ingested_suffix_has_a_container():
    suffixes = *VIDEO_SUFFIXES, *AUDIO_SUFFIXES, *IMAGE_SEQUENCE_SUFFIXES
    assert [suffix for suffix in suffixes if not get_container_format(Media(f"a{suffix}"))] == []
