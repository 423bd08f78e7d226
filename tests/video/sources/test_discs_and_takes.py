"""Test that DVD titles, disc images and spanned camera takes are each read as one video."""

import os
import shutil
import subprocess
from fractions import Fraction
from pathlib import Path

import cv2
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.video.sources import dvd, source_resolution
from mp7gen.video.verified_video import find_verified_video
from tests import synthetic_video


@pytest.fixture(scope="module")
def frames():
    return synthetic_video.make_three_shots()


def split_file(source_path, paths, alignment_bytes):
    data = source_path.read_bytes()
    part_bytes = (len(data) // len(paths) // alignment_bytes + 1) * alignment_bytes
    for index, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data[index * part_bytes :][:part_bytes])
    return paths


def read_stored_descriptions(store):
    return {
        Path(description.media.uri).name: description for description in map(mp7gen.read, sorted(store.glob("*.xml")))
    }


def write_vob(path, frames):
    resized_frames = [cv2.resize(frame, (352, 288)) for frame in frames]
    return synthetic_video.write_video(
        path, resized_frames, codec="mpeg2video", format="dvd", options={"bf": "2", "aspect": "12/11"}
    )


def test_vob_files_form_one_title_without_the_menu(store, recorded_jobs, frames):
    source_path = write_vob(Path("title.vob"), frames)
    parts = split_file(source_path, [Path(f"disc/VIDEO_TS/VTS_01_{index}.VOB") for index in (1, 2, 3)], 2048)
    shutil.copy(parts[0], "disc/VIDEO_TS/VTS_01_0.VOB")
    report = mp7gen.ingest("disc", store)
    assert (report.complete, [path.name for path in report.skipped_paths]) == (True, ["VTS_01_0.VOB"])
    (title,), expected = read_stored_descriptions(store).values(), mp7gen.describe(source_path)
    assert (title.scenes, title.media.sha256, title.media.files) == (expected.scenes, expected.media.sha256, 3)
    assert mp7gen.describe("disc").scenes == mp7gen.describe(parts[2]).scenes == expected.scenes


@pytest.mark.parametrize(("name_template", "alignment_bytes"), [("0000{}.MTS", 192), ("MOV00{:X}.MOD", 2048)])
def test_a_spanned_take_is_joined_and_the_next_take_is_not(
    store, recorded_jobs, frames, name_template, alignment_bytes
):
    write_options = (
        {"format": "mpegts", "muxing": {"mpegts_m2ts_mode": "1"}}
        if alignment_bytes == 192
        else {"format": "vob", "codec": "mpeg2video"}
    )
    paths = [Path("card", name_template.format(index)) for index in (8, 9, 10, 11)]
    split_file(synthetic_video.write_video(Path("take"), frames, **write_options), paths[1:3], alignment_bytes)
    for seed, path in enumerate([paths[0], paths[3]]):
        synthetic_video.write_video(path, synthetic_video.make_shot_frames(seed, 30), **write_options)
    assert mp7gen.ingest("card", store).complete
    actual = {
        name: (description.span.duration * 25, description.media.files)
        for name, description in read_stored_descriptions(store).items()
    }
    assert actual == {paths[0].name: (30, None), paths[1].name: (90, 2), paths[3].name: (30, None)}


def write_chapter(path, frames, timecode, creation_time):
    def configure_stream(stream):
        stream.metadata["timecode"] = timecode
        stream.container.metadata["creation_time"] = f"2020-01-01T{creation_time}Z"

    return synthetic_video.write_video(path, frames, prepare=configure_stream, format="mp4")


def test_gopro_chapters_are_one_take(tmp_path, frames):
    directory = tmp_path / "Ann's card"
    directory.mkdir()
    first_chapter = write_chapter(directory / "GH010042.MP4", frames[:45], "10:00:00:00", "12:00:00")
    write_chapter(directory / "GH020042.MP4", frames[45:], "10:00:01:20", "12:00:00")
    other_take = write_chapter(directory / "GH010043.MP4", frames[:45], "10:00:03:15", "12:00:04")
    take = mp7gen.describe(first_chapter)
    assert (synthetic_video.get_cut_frames(take), take.span.duration, take.lost) == ([30, 60], Fraction(90, 25), [])
    assert (take.media.files, take.media.start_timecode, take.media.container) == (2, "10:00:00:00", "mov")
    (still,) = find_verified_video(take, None).extract_stills([3.0], lambda _, rgb: rgb.astype(int))
    assert abs(still - frames[75]).mean() < 4
    assert mp7gen.describe(other_take).media.files is None


@pytest.mark.parametrize(
    ("is_full", "timecode", "creation_time", "expected_file_count"),
    [
        (True, "10:00:01:20", "12:00:02", 2),
        (False, "10:00:01:20", "12:00:02", None),
        (True, "10:00:01:20", "12:07:00", None),
        (True, "10:00:09:00", "12:00:02", None),
    ],
)
def test_other_chapters_join_only_if_file_is_full_and_clocks_are_continuous(
    tmp_path, monkeypatch, frames, is_full, timecode, creation_time, expected_file_count
):
    first_chapter = write_chapter(tmp_path / "MVI_0001.MP4", frames[:45], "10:00:00:00", "12:00:00")
    write_chapter(tmp_path / "MVI_0002.MP4", frames[45:], timecode, creation_time)
    if is_full:
        monkeypatch.setattr(source_resolution, "FULL_FILE_SIZES", [range(1 << 31)])
    assert source_resolution.resolve_media_source(first_chapter).file_count == expected_file_count


@pytest.fixture(scope="module")
def disc_directory(tmp_path_factory, frames):
    """One title set with two titles, of 90 and 40 frames."""
    directory = tmp_path_factory.mktemp("dvd")
    write_vob(directory / "a.mpg", frames)
    write_vob(directory / "b.mpg", synthetic_video.make_shot_frames(8, 20) + synthetic_video.make_shot_frames(9, 20))
    titles = "".join(f'<pgc><vob file="{name}.mpg"/></pgc>' for name in "ab")
    (directory / "disc.xml").write_text(f"<dvdauthor><vmgm/><titleset><titles>{titles}</titles></titleset></dvdauthor>")
    for command in ("dvdauthor -o disc -x disc.xml", "genisoimage -dvd-video -o disc.iso disc"):
        subprocess.run(
            command.split(), cwd=directory, env=os.environ | {"VIDEO_FORMAT": "PAL"}, capture_output=True, check=True
        )
    return directory


@pytest.mark.tools
def test_chapters_of_a_disc_title_are_its_scenes(disc_directory):
    (disc_directory / "chapters.xml").write_text(
        '<dvdauthor><vmgm/><titleset><titles><pgc><vob file="b.mpg" chapters="0"/><vob file="a.mpg" chapters="0"/>'
        "</pgc></titles></titleset></dvdauthor>"
    )
    command, environment = ["dvdauthor", "-o", "chapters", "-x", "chapters.xml"], os.environ | {"VIDEO_FORMAT": "PAL"}
    subprocess.run(command, cwd=disc_directory, env=environment, capture_output=True, check=True)
    description = mp7gen.describe(disc_directory / "chapters/VIDEO_TS/VTS_01_1.VOB")
    assert [(scene.span.start * 25, scene.display_title) for scene in description.scenes] == [(0, None), (40, None)]


@pytest.mark.tools
@pytest.mark.parametrize("disc_format", ["directory", "ISO 9660", "UDF"])
def test_each_title_of_a_disc_is_a_video(store, recorded_jobs, disc_directory, disc_format):
    name = "VTS_01_1.VOB" if disc_format == "directory" else "disc.iso"
    image = bytearray((disc_directory / "disc.iso").read_bytes())
    Path("in").mkdir()
    if disc_format == "directory":
        shutil.copytree(disc_directory / "disc/VIDEO_TS", "in/VIDEO_TS")
    else:
        image[(16 if disc_format == "UDF" else 256) * 2048] = 0xFF  # Corrupt the other file system's descriptor.
        Path("in/disc.iso").write_bytes(image)
    assert mp7gen.ingest("in", store).complete
    descriptions = read_stored_descriptions(store)
    assert {name: synthetic_video.get_cut_frames(description) for name, description in descriptions.items()} == {
        f"{name}%231": [30, 60],
        f"{name}%232": [20],
    }
    assert len(mp7gen.write_keyframes(store / f"{name}#2.xml", "stills")) == 2
    Path("in").rename("moved")
    assert [outcome.action for outcome in mp7gen.ingest("moved", store).outcomes] == ["relinked"] * 2
    with pytest.raises(OptionError, match="contains 2 videos"):
        mp7gen.describe("moved")


@pytest.mark.tools
def test_truncated_disc_image_is_reported(tmp_path, disc_directory, run_cli):
    _, start, length = source_resolution.resolve_media_source(disc_directory / "disc.iso#2").extents[0]
    (tmp_path / "disc.iso").write_bytes((disc_directory / "disc.iso").read_bytes()[: start + length // 4096 * 2048])
    result = run_cli("describe", tmp_path / "disc.iso#2")
    assert (result.returncode, b"its end is cut off" in result.stderr) == (3, True)


def test_titles_that_replay_other_titles_are_omitted():
    first, second, third, fourth = ((start, start + 10) for start in range(0, 40, 10))
    episodes, feature = [(first,), (second,)], (third, fourth)
    assert dvd.deduplicate_titles([(first, second), *episodes, feature, (fourth,), feature]) == [*episodes, feature]


@pytest.mark.tools
@given(st.lists(st.tuples(st.integers(0, 39), st.integers(0, 511), st.integers(0, 255)), max_size=40))
def test_extents_of_a_corrupt_disc_image_stay_within_the_image(disc_directory, changes):
    data, path = bytearray((disc_directory / "disc.iso").read_bytes()), disc_directory / "damaged.iso"
    sector_offsets = [start for start in range(0, 400 * 2048, 2048) if any(data[start : start + 16])]
    for sector_index, offset, value in changes:
        data[sector_offsets[sector_index] + offset] = value
    path.write_bytes(data)
    for title in source_resolution.find_file_sources(path, source_resolution.DirectoryIndex(disc_directory)):
        assert all(
            file == str(path) and 0 <= start <= start + length <= len(data) for file, start, length in title.extents
        )
