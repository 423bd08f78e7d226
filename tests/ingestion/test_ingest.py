"""Test how `ingest` describes, relinks, copies and imports files."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from lxml import etree

import mp7gen
from mp7gen.errors import StoreError
from mp7gen.filesystem.uris import resolve_media_uri
from mp7gen.settings import Settings
from tests.store.builders import add_manual_edits, make_static_description, read_stored_files, write_block_video
from tests.synthetic_video import create_symlink_or_skip

pytestmark = pytest.mark.usefixtures("recorded_jobs")


def run_ingest(*sources, store="store", **options):
    """Ingest `sources`, and return the action taken for each source path."""
    return {outcome.source.as_posix(): outcome.action for outcome in mp7gen.ingest(sources, store, **options).outcomes}


def read_video_path(description_path):
    return resolve_media_uri(mp7gen.read(description_path).media.uri, description=description_path)


def read_title_and_annotations(path):
    """Return the title of the description at `path`, and its shots' annotations by start time in seconds."""
    description = mp7gen.read(path)
    annotations_by_start = {float(shot.span.start): shot.annotations for shot in description.shots if shot.annotations}
    return description.metadata.title, annotations_by_start


def test_stored_xml_equals_the_output_of_describe(store):
    video = write_block_video(Path("films/reel 1.mp4"), 1, 2)
    assert run_ingest("films") == {"films/reel 1.mp4": "described"}
    expected_xml = mp7gen.to_xml(mp7gen.describe(video, uri="../films/reel%201.mp4"))
    assert read_stored_files(store) == {"reel 1.mp4.xml": expected_xml}


def test_absolute_path_is_not_written_into_the_description(store, tmp_path):
    mp7gen.ingest(write_block_video(tmp_path / "films/a.mp4", 1), tmp_path / store)
    assert mp7gen.read(store / "a.mp4.xml").media.uri == "../films/a.mp4"
    assert os.fsencode(tmp_path) not in read_stored_files(store)["a.mp4.xml"]


def test_second_run_reads_only_new_files(store, recorded_jobs, monkeypatch):
    # Otherwise, timestamps this recent would not be trusted.
    monkeypatch.setattr("mp7gen.store.store_paths._FINE_TIMESTAMP_RESOLUTION_NS", 0)
    monkeypatch.setattr("mp7gen.store.store_paths._COARSE_TIMESTAMP_RESOLUTION_NS", 0)
    write_block_video(Path("films/a.mp4"), 1)
    Path("films/a.unknown").write_text("a sidecar")
    run_ingest("films")
    write_block_video(Path("films/b.mp4"), 2, 3)
    recorded_jobs.clear()
    assert run_ingest("films") == {"films/a.mp4": "unchanged", "films/b.mp4": "described"}
    assert recorded_jobs == [("describe_video", "b.mp4")]


def test_deleting_the_catalog_does_not_cause_reanalysis(store, recorded_jobs):
    run_ingest(write_block_video(Path("a.mp4"), 1))
    shutil.rmtree(store / ".mp7gen")
    recorded_jobs.clear()
    assert run_ingest("a.mp4") == {"a.mp4": "unchanged"}
    assert recorded_jobs == [("hash_video", "a.mp4")]


def test_files_with_the_same_name_do_not_collide(store):
    video_names = ["a/00000.MTS", "b/00000.MTS", "c/b/00000.mts"]
    videos = [write_block_video(Path(name), seed) for seed, name in enumerate(video_names)]
    run_ingest(".")
    names = ["00000.MTS.xml", "00000.MTS (b).xml", "00000.mts (b 2).xml"]
    assert [read_video_path(store / name) for name in names] == [video.absolute() for video in videos]


def test_unusual_file_names_resolve_to_their_videos(store):
    names = ["é 中文.mp4", "50% #1.mp4", "-dash.mp4", ".hidden.mp4", "長" * 83 + ".mp4"]
    if os.name != "nt":
        names += ["50% #1: a?.mp4", "tab\tline\n.mp4", os.fsdecode(b"latin\xe9.mp4"), os.fsdecode(b"latin\xe8.mp4")]
    videos = {
        write_block_video(Path("films") / name, seed, frames_per_shot=2).absolute() for seed, name in enumerate(names)
    }
    assert set(run_ingest("films").values()) == {"described"}
    assert {read_video_path(store / name) for name in read_stored_files(store)} == videos
    assert all(name.isprintable() for name in read_stored_files(store))
    assert {hit.video_path for hit in mp7gen.search(store, level="video")} == videos
    assert set(run_ingest("films").values()) == {"unchanged"}


def test_a_moved_file_is_relinked_and_nothing_else_changes(store, recorded_jobs):
    run_ingest(write_block_video(Path("a.mp4"), 1, 2))
    xml = read_stored_files(store)["a.mp4.xml"].replace(b"<Description ", b"<!-- checked --><Description ", 1)
    assert b"<!-- checked -->" in xml
    (store / "a.mp4.xml").write_bytes(xml)
    Path("a.mp4").rename("b & c.mp4")
    recorded_jobs.clear()
    assert run_ingest("b & c.mp4") == {"b & c.mp4": "relinked"}
    assert recorded_jobs == [("hash_video", "b & c.mp4")]
    assert read_stored_files(store) == {"a.mp4.xml": xml.replace(b"../a.mp4", b"../b%20%26%20c.mp4")}
    assert [hit.video for hit in mp7gen.search(store, text="c")] == ["b & c.mp4"]


def test_a_description_saved_as_utf16_is_relinked_too(store):
    run_ingest(write_block_video(Path("a.mp4"), 1))
    path = store / "a.mp4.xml"
    path.write_text(path.read_text("utf-8").replace("UTF-8", "UTF-16"), "utf-16")
    assert run_ingest(Path("a.mp4").rename("b.mp4")) == {"b.mp4": "relinked"}
    assert read_video_path(path) == Path("b.mp4").absolute()


def test_files_with_swapped_names_are_relinked(store):
    run_ingest(write_block_video(Path("a.mp4"), 1), write_block_video(Path("b.mp4"), 2, 3))
    for old_name, new_name in ("a.mp4", "x"), ("b.mp4", "a.mp4"), ("x", "b.mp4"):
        Path(old_name).rename(new_name)
    assert set(run_ingest("a.mp4", "b.mp4").values()) == {"relinked"}
    assert [read_video_path(store / name).name for name in read_stored_files(store)] == ["b.mp4", "a.mp4"]


def test_moved_store_is_relinked_to_its_videos(store):
    run_ingest(write_block_video(Path("a.mp4"), 1))
    Path("deep").mkdir()
    moved_store = store.rename("deep/store")
    assert run_ingest("a.mp4", store=moved_store) == {"a.mp4": "relinked"}
    assert read_video_path(moved_store / "a.mp4.xml") == Path("a.mp4").absolute()


def test_identical_files_get_separate_descriptions_and_annotations(store, recorded_jobs):
    run_ingest(write_block_video(Path("films/a/x.mp4"), 1, 2))
    add_manual_edits(store / "x.mp4.xml", title="Master", shot_index=1, annotation="tug")
    shutil.copytree("films/a", "films/b")
    recorded_jobs.clear()
    assert run_ingest("films") == {"films/a/x.mp4": "unchanged", "films/b/x.mp4": "copied"}
    assert "describe_video" not in dict(recorded_jobs)
    expected_xml = mp7gen.to_xml(mp7gen.describe("films/b/x.mp4", uri="../films/b/x.mp4"))
    assert read_stored_files(store)["x.mp4 (b).xml"] == expected_xml
    Path("films").rename("moved")
    assert set(run_ingest("moved").values()) == {"relinked"}
    assert read_video_path(store / "x.mp4.xml") == Path("moved/a/x.mp4").absolute()
    assert read_title_and_annotations(store / "x.mp4.xml") == ("Master", {1: ("tug",)})


def test_symlinks_to_one_file_are_one_video(store):
    write_block_video(Path("films/a.mp4"), 1)
    create_symlink_or_skip(Path("films/loop"), ".")
    create_symlink_or_skip(Path("films/link.mp4"), "a.mp4")
    assert run_ingest("films", "films/a.mp4") == {"films/a.mp4": "described"}
    assert run_ingest("films/link.mp4") == {"films/link.mp4": "unchanged"}


@pytest.mark.parametrize("options", [{"force": True}, {"settings": Settings(motion_detail=0.7)}])
def test_annotations_are_preserved_by_reanalysis(store, options):
    run_ingest(write_block_video(Path("a.mp4"), 1, 2))
    add_manual_edits(store / "a.mp4.xml", title="Harbour", shot_index=1, annotation="tug")
    assert run_ingest("a.mp4", **options) == {"a.mp4": "described"}
    assert read_title_and_annotations(store / "a.mp4.xml") == ("Harbour", {1: ("tug",)})
    assert run_ingest("a.mp4", settings=options.get("settings", Settings())) == {"a.mp4": "unchanged"}


def test_new_version_gets_the_annotations_and_the_old_description_is_backed_up(store):
    run_ingest(write_block_video(Path("a.mp4"), 1, 2, 3))
    add_manual_edits(store / "a.mp4.xml", title="Harbour", shot_index=1, annotation="tug")
    old_xml = read_stored_files(store)["a.mp4.xml"]
    run_ingest(write_block_video(Path("a.mp4"), 8, 9, 1, 2, 3, bit_rate=100_000))
    assert list(read_stored_files(store)) == ["a.mp4.xml"]
    assert read_title_and_annotations(store / "a.mp4.xml") == ("Harbour", {3: ("tug",)})
    assert [path.read_bytes() for path in (store / "superseded").iterdir()] == [old_xml]


def test_annotations_are_recovered_from_an_invalid_description(store):
    run_ingest(write_block_video(Path("a.mp4"), 1, 2, 3))
    add_manual_edits(store / "a.mp4.xml", title="Harbour", shot_index=2, annotation="tug")
    root = etree.fromstring(read_stored_files(store)["a.mp4.xml"])
    [shot] = root.xpath("//*[@id='shot-2']")
    shot.getparent().remove(shot)
    [duration] = root.xpath("//*[@id='shot-1']/*/*[local-name()='MediaDuration']")
    duration.text = "PT0S9N25F"
    (store / "a.mp4.xml").write_bytes(etree.tostring(root))
    assert run_ingest("a.mp4", force=True) == {"a.mp4": "described"}
    assert read_title_and_annotations(store / "a.mp4.xml") == ("Harbour", {2: ("tug",)})


def test_different_video_at_the_same_path_detaches_the_first_description(store):
    run_ingest(write_block_video(Path("card/00000.MTS"), 1, 2))
    add_manual_edits(store / "00000.MTS.xml", title="Monday", shot_index=0, annotation="tug")
    Path("card/00000.MTS").rename("monday.MTS")
    [outcome] = mp7gen.ingest(write_block_video(Path("card/00000.MTS"), 3, 4), store).outcomes
    assert f"stays as {store / '00000.MTS.xml'}" in outcome.message
    assert read_title_and_annotations(outcome.description) == (None, {})
    assert read_title_and_annotations(store / "00000.MTS.xml") == ("Monday", {0: ("tug",)})
    assert read_video_path(store / "00000.MTS.xml") is None
    assert run_ingest("monday.MTS") == {"monday.MTS": "relinked"}
    assert read_video_path(store / "00000.MTS.xml") == Path("monday.MTS").absolute()


def test_unreadable_files_are_reported_and_sidecar_files_are_ignored(store):
    write_block_video(Path("films/good.mp4"), 1)
    sidecars = {"a.srt": "1\n", "a.xml": "<NonRealTimeMeta/>", "README": "text", "._good.mp4": "x", "Thumbs.db": "x"}
    for name, text in (sidecars | {"empty.mp4": "", "text.mov": "text", "broken.xml": "<Mpeg7><Descr"}).items():
        Path("films", name).write_text(text)
    if hasattr(os, "mkfifo"):
        os.mkfifo("films/pipe.mp4")
    report = mp7gen.ingest(["films", "absent.mp4"], store)
    expected_failures = ["absent.mp4", "films/broken.xml", "films/empty.mp4", "films/text.mov"]
    assert [Path(outcome.message.split(":")[0]).as_posix() for outcome in report.failed] == expected_failures
    assert len(report.outcomes) == 5
    assert list(read_stored_files(store)) == ["good.mp4.xml"]
    assert run_ingest("films/README", "films/a.xml") == {"films/README": "failed", "films/a.xml": "failed"}


def test_store_can_be_the_source_directory(store):
    write_block_video(Path("films/a.mp4"), 1)
    run_ingest("films", store="films")
    assert run_ingest("films", store="films") == {"films/a.mp4": "unchanged"}


def test_video_with_a_sidecar_description_is_not_decoded(store, recorded_jobs):
    mp7gen.write(mp7gen.describe(write_block_video(Path("films/a.mp4"), 1, 2), uri="a.mp4"), "films/a.xml")
    assert run_ingest("films") == {"films/a.mp4": "unchanged", "films/a.xml": "imported"}
    assert "describe_video" not in dict(recorded_jobs)
    assert read_video_path(store / "a.xml") == Path("films/a.mp4").absolute()


def test_reimport_merges_annotations_with_the_stored_ones(store):
    mp7gen.write(make_static_description("a.mp4", 1, 2), "a.xml")
    run_ingest("a.xml")
    add_manual_edits(store / "a.xml", title="Ours", shot_index=0, annotation="tug")
    add_manual_edits(Path("a.xml"), title="Theirs", shot_index=1, annotation="crane")
    assert run_ingest("a.xml") == {"a.xml": "imported"}
    assert read_title_and_annotations(store / "a.xml") == ("Ours", {0: ("tug",), 2: ("crane",)})
    assert mp7gen.read(store / "a.xml").metadata.annotations == ("Theirs",)
    shutil.rmtree(store / ".mp7gen")
    assert run_ingest("a.xml") == {"a.xml": "unchanged"}


def test_remote_media_uri_is_not_overwritten(store):
    description = mp7gen.describe(write_block_video(Path("a.mp4"), 1))
    mp7gen.write(replace(description, media=replace(description.media, uri="https://a.example/1")), "a.xml")
    assert run_ingest("a.xml", "a.mp4") == {"a.mp4": "unchanged", "a.xml": "imported"}
    assert read_stored_files(store) == {"a.xml": Path("a.xml").read_bytes()}


def test_other_tools_files_are_stored_verbatim_and_only_once(store, shared_directory):
    source_directory = shared_directory / "mpeg7/other-tools"
    report = mp7gen.ingest(source_directory, store)
    assert all("nothing of use" in outcome.message for outcome in report.failed)
    stored_files = read_stored_files(store)
    # opencast-keywords.xml describes two videos, so it is split.
    assert b"presenter.mpg" not in stored_files.pop("presentation.mp4.xml")
    assert b"presentation.mp4" not in stored_files.pop("presenter.mpg.xml")
    assert len(stored_files) >= 11
    assert all(xml == (source_directory / name).read_bytes() for name, xml in stored_files.items())
    assert [hit.description.name for hit in mp7gen.search(store, text="PRUFBILD")] == ["mediainfo-mp4-ntsc.xml"]
    shutil.rmtree(store / ".mp7gen")
    assert set(run_ingest(source_directory).values()) == {"unchanged", "failed"}


def test_store_path_that_is_a_file_is_rejected(store):
    store.write_text("not a store")
    with pytest.raises(StoreError, match="a store must be a directory"):
        run_ingest(write_block_video(Path("a.mp4"), 1))
