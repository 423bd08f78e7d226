"""Reading a description without the details of its shots."""

from dataclasses import replace
from pathlib import Path

import pytest

import mp7gen
from mp7gen.mpeg7.read.outline_reader import read_outline

SAMPLE = Path(__file__).parents[2] / "samples/specimens.mp4.xml"


def test_outline_lacks_only_the_details_of_shots():
    description, outline = mp7gen.read(SAMPLE), read_outline(SAMPLE.read_bytes(), "a.xml")
    bare_shots = [
        replace(shot, colour=None, activity=None, micro_segments=(), keyframes=()) for shot in description.shots
    ]
    assert list(outline.shots) == bare_shots
    assert replace(outline, scenes=description.scenes) == description


def test_comparison_has_the_whole_description_after_its_file_is_deleted(tmp_path):
    path = tmp_path / "a.xml"
    path.write_bytes(SAMPLE.read_bytes())
    comparison = mp7gen.compare(path, path)
    path.unlink()
    assert comparison.a.description == mp7gen.read(SAMPLE)


@pytest.mark.parametrize("replacement", [b"<Coeff><b>", b"<Coeff>&missing;", b"<Coeff>" + b"<b>" * 300])
@pytest.mark.parametrize("doctype", [b"", b'<!DOCTYPE Mpeg7 SYSTEM "missing.dtd">'])
def test_error_in_a_shot_is_reported_as_by_read(replacement, doctype):
    xml = SAMPLE.read_bytes().replace(b"<Coeff>", replacement, 1).replace(b"<Mpeg7", doctype + b"<Mpeg7", 1)
    with pytest.raises(mp7gen.Mp7genError) as expected:
        mp7gen.read(xml, name="a.xml")
    with pytest.raises(type(expected.value)) as actual:
        read_outline(xml, "a.xml")
    assert str(actual.value) == str(expected.value)
