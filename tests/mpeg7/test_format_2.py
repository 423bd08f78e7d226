"""Descriptions and stores in format 2, as the last release that used it wrote them."""

import shutil
from dataclasses import replace
from pathlib import Path

import mp7gen
from mp7gen.model.baseline import has_manual_edits
from tests.conftest import PROJECT_ROOT

FORMAT_2_PATH = Path(__file__).with_name("format-2.xml")


def test_description_is_valid_and_only_its_version_changes_when_written():
    assert mp7gen.validate(FORMAT_2_PATH) == []
    description = mp7gen.read(FORMAT_2_PATH)
    expected_xml = FORMAT_2_PATH.read_bytes().replace(b"<Version>2<", b"<Version>4<")
    assert mp7gen.to_xml(replace(description, originals=())) == expected_xml
    assert mp7gen.read(mp7gen.to_xml(description)) == description


def test_store_is_searched_unchanged_and_ingest_only_reads_its_captions(store, samples_directory, recorded_jobs):
    shutil.copytree(PROJECT_ROOT / "tests/store/format-2", store)
    shutil.copy(samples_directory / "specimens.mp4", store)
    description_path = store / "specimens.mp4.xml"
    xml, description = description_path.read_bytes(), mp7gen.read(description_path)
    assert not has_manual_edits(description)
    assert [hit.segment for hit in mp7gen.search(store, level="shot", limit=0)] == [
        shot.id for shot in description.shots
    ]
    assert description_path.read_bytes() == xml
    for expected_action in ("updated", "unchanged"):
        [outcome] = mp7gen.ingest(store / "specimens.mp4", store).outcomes
        assert outcome.action == expected_action
    assert "describe_video" not in dict(recorded_jobs)
    expected = replace(
        description, settings=(*description.settings, ("chapters-version", "1"), ("captions-version", "1"))
    )
    assert mp7gen.read(description_path) == expected
