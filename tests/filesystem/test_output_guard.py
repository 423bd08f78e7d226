"""Tests that an output replaces only a file that mp7gen wrote and that nobody has changed."""

import errno
import shutil
from dataclasses import replace
from functools import partial
from unittest.mock import Mock

import pytest

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.export.registry import EXPORT_FORMATS
from mp7gen.filesystem.output_guard import HTML_PAGE_OUTPUT, check_description_target, write_output
from mp7gen.filesystem.output_receipts import RECEIPT_DIRECTORY_NAME
from mp7gen.filesystem.sidecars import read_sidecars
from tests import synthetic_video
from tests.export.test_registry import SUBTITLES, make_full_description


@pytest.fixture
def working_directory(tmp_path, samples_directory):
    for name in ("specimens.mp4", "specimens.mp4.xml", "catalogue.csv"):
        shutil.copy(samples_directory / name, tmp_path)
    shutil.copy(samples_directory / "clip.mp4", tmp_path / "master")  # a video file with no suffix
    return tmp_path


@pytest.mark.parametrize(
    "command_line",
    [
        "describe specimens.mp4 -o master",
        "match specimens.mp4 --store . --report master",
        "search --store . --csv -o master",
        "search --store . -o clips.mp4",
        "search --store . --report specimens.mp4.xml",
        "export specimens.mp4.xml --to ffmetadata -o master",
        "export specimens.mp4.xml -o catalogue.csv",
        "export specimens.mp4.xml --to opencast -o specimens.mp4.xml",
        "report specimens.mp4.xml -o master",
    ],
)
def test_output_of_the_wrong_type_is_rejected_with_a_one_line_error(run_cli, working_directory, command_line):
    def read_file_contents():
        return {path.name: path.read_bytes() for path in working_directory.iterdir() if path.is_file()}

    original_contents = read_file_contents()
    result = run_cli(*command_line.split(), cwd=working_directory)
    assert (result.returncode, result.stderr.count(b"\n")) == (2, 1), result.stderr
    assert b"would replace" in result.stderr or b"the suffix" in result.stderr
    assert read_file_contents() == original_contents


def test_python_api_does_not_overwrite_a_video(working_directory):
    description = mp7gen.read(working_directory / "specimens.mp4.xml")
    for write in (mp7gen.write, mp7gen.write_report, lambda _, path: mp7gen.write_match_report([], path)):
        with pytest.raises(OptionError, match="would replace"):
            write(description, working_directory / "master")


@pytest.mark.parametrize("export_format", EXPORT_FORMATS.values(), ids=EXPORT_FORMATS)
def test_export_replaces_only_its_own_unchanged_file(tmp_path, export_format):
    description = replace(make_full_description(), tracks=(SUBTITLES,))
    path = tmp_path / f"film{export_format.suffix}"
    cues = tuple(replace(cue, text="Other words") for cue in SUBTITLES.cues)
    other_description = replace(
        description, metadata=replace(description.metadata, title="Other"), tracks=(replace(SUBTITLES, cues=cues),)
    )
    mp7gen.write_export(other_description, path, export_format.name)
    mp7gen.write_export(description, path, export_format.name)
    exported_data = path.read_bytes()
    path.write_bytes(exported_data + b"\n")
    with pytest.raises(OptionError, match="--overwrite"):
        mp7gen.write_export(description, path, export_format.name)
    assert path.read_bytes() == exported_data + b"\n"
    mp7gen.write_export(other_description, path, export_format.name, overwrite=True)
    mp7gen.write_export(description, path, export_format.name)
    assert path.read_bytes() == exported_data


@pytest.mark.parametrize(
    ("write", "output_name", "changed_pattern"),
    [
        (mp7gen.write_report, "page.html", "page.html"),
        (partial(mp7gen.write_keyframes, longest_side=16), "images", "images/*.jpg"),
        (partial(mp7gen.write_clips, segments=["shot-1"], longest_side=32), "clips", "clips/*.mp4"),
        (mp7gen.write_export, "film.json", "film.files/*.jpg"),
    ],
)
def test_changed_page_image_or_clip_is_replaced_only_with_overwrite(
    working_directory, write, output_name, changed_pattern
):
    arguments = working_directory / "specimens.mp4.xml", working_directory / output_name
    write(*arguments)
    write(*arguments)
    path = min(working_directory.glob(changed_pattern))
    path.write_bytes(path.read_bytes() + b"retouched")
    with pytest.raises(OptionError, match="--overwrite"):
        write(*arguments)
    assert path.read_bytes().endswith(b"retouched")
    write(*arguments, overwrite=True)
    assert not path.read_bytes().endswith(b"retouched")


def test_store_export_skips_a_changed_file_and_writes_the_others(tmp_path, samples_directory):
    store, output_directory = tmp_path / "store", tmp_path / "lists"
    store.mkdir()
    for name in ("specimens.mp4.xml", "tour.mp4.xml"):
        shutil.copy(samples_directory / name, store)
    changed_path, other_path = mp7gen.export_store(store, output_directory, "edl").files
    changed_path.write_text("TITLE: mine")
    result = mp7gen.export_store(store, output_directory, "edl", level="scene")
    assert (result.files, len(result.problems), changed_path.read_text()) == ([other_path], 1, "TITLE: mine")
    assert len(mp7gen.export_store(store, output_directory, "edl", overwrite=True).files) == 2


def test_receipt_moves_with_its_directory_and_not_with_a_renamed_file(tmp_path):
    (tmp_path / "site").mkdir()
    for night in range(3):
        write_output(tmp_path / "site/page.html", b"night %d" % night, HTML_PAGE_OUTPUT)
    copied_directory = shutil.copytree(tmp_path / "site", tmp_path / "copy")
    shutil.copy(copied_directory / "page.html", copied_directory / "kept.html")
    write_output(copied_directory / "page.html", b"new", HTML_PAGE_OUTPUT)
    assert len(list((copied_directory / RECEIPT_DIRECTORY_NAME).iterdir())) == 1
    with pytest.raises(OptionError, match="--overwrite"):
        write_output(copied_directory / "kept.html", b"new", HTML_PAGE_OUTPUT)


def test_identical_file_is_accepted_but_stays_protected(tmp_path):
    (tmp_path / "page.html").write_bytes(b"typed")
    write_output(tmp_path / "page.html", b"typed", HTML_PAGE_OUTPUT)
    with pytest.raises(OptionError, match="--overwrite"):
        write_output(tmp_path / "page.html", b"other", HTML_PAGE_OUTPUT)


def test_failed_write_leaves_the_old_output_replaceable(tmp_path, monkeypatch):
    write_output(tmp_path / "page.html", b"old", HTML_PAGE_OUTPUT)
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space left")))
        with pytest.raises(mp7gen.Mp7genError, match="No space left"):
            write_output(tmp_path / "page.html", b"new", HTML_PAGE_OUTPUT)
    write_output(tmp_path / "page.html", b"newer", HTML_PAGE_OUTPUT)
    assert len(list((tmp_path / RECEIPT_DIRECTORY_NAME).iterdir())) == 1


@pytest.mark.posix
def test_receipt_directory_is_as_writable_as_the_shared_directory(tmp_path):
    tmp_path.chmod(0o1777)
    write_output(tmp_path / "page.html", b"page", HTML_PAGE_OUTPUT)
    assert (tmp_path / RECEIPT_DIRECTORY_NAME).stat().st_mode == tmp_path.stat().st_mode


def test_overwrite_does_not_replace_the_exported_description(working_directory):
    path = working_directory / "specimens.mp4.xml"
    with pytest.raises(OptionError, match="being exported"):
        mp7gen.write_export(path, path, "pbcore", overwrite=True)


def test_subtitles_that_look_like_chapters_are_neither_replaced_nor_ignored(working_directory):
    description_path, subtitles_path = working_directory / "specimens.mp4.xml", working_directory / "specimens.en.vtt"
    subtitles_path.write_text("WEBVTT\n\nscene-1\n00:01.000 --> 00:02.000\nHello\n")
    with pytest.raises(OptionError, match="would replace"):
        mp7gen.write_export(description_path, subtitles_path)
    mp7gen.write_export(description_path, working_directory / "specimens.vtt")
    assert [sidecar.path for sidecar in read_sidecars(working_directory / "specimens.mp4")] == [subtitles_path]


def test_utf_16_description_is_recognised(working_directory):
    text = (working_directory / "specimens.mp4.xml").read_text(encoding="utf-8").replace("UTF-8", "UTF-16")
    (working_directory / "utf-16.xml").write_text(text, encoding="utf-16")
    check_description_target(working_directory / "utf-16.xml")
    with pytest.raises(OptionError, match="not an MPEG-7 description"):
        check_description_target(working_directory / "catalogue.csv")


def test_symlink_loop_gives_a_one_line_error(run_cli, working_directory):
    synthetic_video.create_symlink_or_skip(working_directory / "loop", "loop")
    for output in ("loop", "loop/a.xml"):
        result = run_cli("describe", "specimens.mp4", "-o", output, cwd=working_directory)
        assert (result.returncode, result.stderr.count(b"\n")) == (2, 1), result.stderr
