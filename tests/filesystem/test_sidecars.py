"""Test which subtitle files belong to a media file."""

import pytest

from mp7gen.filesystem.sidecar_names import parse_suffix_language
from mp7gen.filesystem.sidecars import find_unread_sidecars, read_sidecars


def create_files(directory, *names):
    for name in names:
        (directory / name).touch()


@pytest.mark.parametrize(
    ("media_name", "subtitle_name", "expected_suffix", "expected_language"),
    [
        ("FILM.MP4", "film.EN.forced.srt", ".EN.forced.srt", "en"),
        ("caf\xe9.mp4", "cafe\u0301.sdh.ger.ass", ".sdh.ger.ass", "de"),
        ("a_b.wav", "a_b_eng.stl", "_eng.stl", "en"),
        ("a.mp4", "a_pt_BR.vtt", "_pt_BR.vtt", "pt-BR"),
        ("a.mp4", "a (French SDH).srt", " (French SDH).srt", "fr"),
        ("a.mp4", "a.mp4.en-hi.srt", ".mp4.en-hi.srt", "en"),
        ("a.mp4", "a.zh-Hant.ttml", ".zh-Hant.ttml", "zh-Hant"),
        ("a.mp4", "a.new.srt", ".new.srt", None),
    ],
)
def test_sidecar_is_found(tmp_path, media_name, subtitle_name, expected_suffix, expected_language):
    create_files(tmp_path, media_name, subtitle_name)
    [sidecar] = read_sidecars(tmp_path / media_name)
    assert (sidecar.name_suffix, parse_suffix_language(sidecar.name_suffix)) == (expected_suffix, expected_language)


def test_each_file_is_read_or_reported_unless_it_belongs_to_another_item(tmp_path):
    create_files(tmp_path, "a.mp4", "a_fr.mp4", "a_fr.srt", "a_2.wav", "a_2.srt", "a.xml", "a.sup", "a_v2.srt")
    (tmp_path / "a.de.xml").write_bytes(b'<tt:tt xmlns:tt="http://www.w3.org/ns/ttml"/>')
    assert [sidecar.name_suffix for sidecar in read_sidecars(tmp_path / "a.mp4")] == [".de.xml"]
    assert [unread.problem.split()[0] for unread in find_unread_sidecars(tmp_path / "a.mp4")] == ["a.sup", "a_v2.srt"]
