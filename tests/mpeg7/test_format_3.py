"""Descriptions and stores in format 3, as the last release that used it wrote them."""

import shutil
from dataclasses import replace
from pathlib import Path

import mp7gen
from mp7gen.model.baseline import find_manual_boundary_ids, has_manual_edits
from tests.conftest import PROJECT_ROOT

FORMAT_3_PATH = Path(__file__).with_name("format-3.xml")


def test_description_is_valid_and_only_its_version_changes_when_written():
    assert mp7gen.validate(FORMAT_3_PATH) == []
    description = mp7gen.read(FORMAT_3_PATH)
    assert [scene.title for scene in description.scenes] == ["The launch", None]
    assert find_manual_boundary_ids(description) == {"scene-2"}
    expected_xml = FORMAT_3_PATH.read_bytes().replace(b"<Version>3<", b"<Version>4<")
    assert mp7gen.to_xml(replace(description, originals=())) == expected_xml
    assert mp7gen.read(mp7gen.to_xml(description)) == description


def test_store_is_searched_unchanged(store):
    shutil.copytree(PROJECT_ROOT / "tests/store/format-3", store)
    xml_by_path = {path: path.read_bytes() for path in store.glob("*.xml")}
    assert not any(has_manual_edits(mp7gen.read(path)) for path in xml_by_path)
    assert len(mp7gen.search(store, level="shot", limit=0)) == 8
    assert [hit.segment for hit in mp7gen.search(store, said="rocket", level="shot")] == ["shot-2"]
    assert {path: path.read_bytes() for path in xml_by_path} == xml_by_path
