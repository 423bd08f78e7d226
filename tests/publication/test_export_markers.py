"""Test that exports and reports reveal no private column, restricted video or directory."""

import json
from dataclasses import replace

import pytest

import mp7gen
from mp7gen.export.registry import EXPORT_FORMATS
from mp7gen.model import Metadata
from mp7gen.publication import RestrictedVideoError, is_restricted
from tests.publication.markers import (
    ALL_MARKERS,
    COLUMN_MARKER,
    DIRECTORY_MARKER,
    RESTRICTED_MARKER,
    STORED_NAMES,
    find_markers,
    find_markers_in_directory,
)

# Listed here, so that a new format cannot exempt itself.
WORKING_FORMATS = {"otio", "edl", "csv"}
PUBLISHING_FORMATS = [name for name in EXPORT_FORMATS if name not in WORKING_FORMATS]


@pytest.mark.parametrize("to", PUBLISHING_FORMATS)
def test_publishing_format_has_no_marker(marked_store, tmp_path, to):
    result = mp7gen.export_store(marked_store, tmp_path / "out", to)
    assert len(result.files) == 3
    assert "left out 1 of 4 videos, which the access field restricts" in result.notices
    assert find_markers_in_directory(tmp_path / "out") == set()
    assert find_markers(mp7gen.export_as(marked_store / STORED_NAMES["offline"], to)) == set()
    with pytest.raises(RestrictedVideoError, match="--include-restricted"):
        mp7gen.export_as(marked_store / STORED_NAMES["restricted"], to)


def test_video_table_is_for_staff_and_has_every_marker(marked_store):
    result = mp7gen.export_store(marked_store, None, "csv", level="video")
    assert find_markers(result.table) == ALL_MARKERS
    assert result.notices == ["1 of 4 videos are restricted, and included: csv is for staff"]


def test_report_has_only_the_markers_that_its_options_publish(marked_store, tmp_path):
    def find_report_markers(role, **options):
        warnings = mp7gen.write_report(marked_store / STORED_NAMES[role], tmp_path / "page.html", **options)
        assert len(warnings) == 1  # The video is offline, or not beside the page.
        return find_markers((tmp_path / "page.html").read_bytes())

    assert find_report_markers("public") == find_report_markers("offline") == find_report_markers("audio") == set()
    assert find_report_markers("restricted", include_restricted=True, publish_field="donor") == {
        RESTRICTED_MARKER,
        COLUMN_MARKER,
    }
    with pytest.raises(RestrictedVideoError):
        find_report_markers("restricted")


def test_restricting_a_video_deletes_its_earlier_export(marked_store, tmp_path):
    manifest_path = mp7gen.export_store(marked_store, tmp_path / "out", "iiif").files[-1]
    thumbnail_directory = manifest_path.with_suffix(".files")
    assert json.loads(manifest_path.read_bytes())["label"] == {"none": ["Tour"]}
    assert list(thumbnail_directory.glob("*.jpg"))
    foreign_path = tmp_path / "out" / "closed.mp4.json"
    foreign_path.write_text("written by a person")
    path = marked_store / STORED_NAMES["public"]
    path.write_bytes(mp7gen.to_xml(replace(mp7gen.read(path), metadata=Metadata(fields=(("access", "no"),)))))
    result = mp7gen.export_store(marked_store, tmp_path / "out", "iiif")
    assert (manifest_path.exists(), thumbnail_directory.exists(), foreign_path.exists()) == (False, False, True)
    assert any("must be deleted manually" in problem for problem in result.problems)


def test_withdrawing_a_video_deletes_its_earlier_export(marked_store, tmp_path):
    earlier_paths = mp7gen.export_store(marked_store, tmp_path / "out", "pbcore").files
    mp7gen.remove(STORED_NAMES["public"], marked_store)
    result = mp7gen.export_store(marked_store, tmp_path / "out", "pbcore", publish_field=["Donor", "Film Gage"])
    assert [path.exists() for path in earlier_paths] == [True, True, False]
    assert [notice for notice in result.notices if "no effect" in notice] == [
        "--publish-field 'Film Gage' has no effect: no video has such a private column"
    ]


@pytest.mark.parametrize("is_withdrawn", [False, True])
def test_exports_under_an_earlier_name_are_deleted_in_every_format(marked_store, tmp_path, is_withdrawn):
    (marked_store / STORED_NAMES["restricted"]).unlink()  # It has the same checksum.
    output_directory = tmp_path / "out"
    earlier_paths = mp7gen.export_store(marked_store, output_directory, "pbcore").files
    subtitles_path = output_directory / earlier_paths[-1].name.replace(".pbcore.xml", ".srt")
    subtitles_path.write_text("written by a person")
    path = (marked_store / STORED_NAMES["public"]).rename(marked_store / "renamed.xml")
    if is_withdrawn:
        mp7gen.remove(path.name, marked_store)
    else:
        mp7gen.edit(path, "set", "access", "closed")
    result = mp7gen.export_store(marked_store, output_directory, "ebucore", overwrite=True)
    assert [path.exists() for path in (*earlier_paths, subtitles_path)] == [True, True, False, True]
    assert sum("must be deleted manually" in problem for problem in result.problems) == 1


def test_export_of_a_withdrawn_video_is_deleted_after_another_video_takes_its_name(marked_store, tmp_path):
    earlier_paths = mp7gen.export_store(marked_store, tmp_path / "out", "pbcore").files
    mp7gen.remove(STORED_NAMES["public"], marked_store)
    (marked_store / STORED_NAMES["audio"]).rename(marked_store / STORED_NAMES["public"])
    mp7gen.export_store(marked_store, tmp_path / "out", "ebucore")
    assert not earlier_paths[-1].exists()


def test_another_store_ingests_the_mpeg7_copy_and_keeps_its_restriction(run_cli, marked_store, tmp_path):
    source, copy_path = marked_store / STORED_NAMES["restricted"], tmp_path / "copy.xml"
    options = "--to", "mpeg7", "--include-restricted", "--publish-field", "DONOR"
    assert run_cli("export", source, "-o", copy_path, *options).returncode == 0
    assert DIRECTORY_MARKER not in find_markers(copy_path.read_bytes())
    mp7gen.ingest([copy_path], tmp_path / "other")
    original, received = mp7gen.read(source), mp7gen.read(tmp_path / "other" / "copy.xml")
    assert (received.scenes, received.fingerprint) == (original.scenes, original.fingerprint)
    assert received.metadata.fields == (original.metadata.fields[0], ("access", "restricted"))
    assert is_restricted(received.metadata)


def test_mpeg7_copy_never_replaces_a_description(marked_store):
    path = marked_store / STORED_NAMES["public"]
    mp7gen.edit(path, "title", "shot-1", "Quay")
    xml = path.read_bytes()
    with pytest.raises(mp7gen.Mp7genError):
        mp7gen.write_export(path, path, "mpeg7")
    assert path.read_bytes() == xml
