"""Test `usage`, and the catalogue fields, CSV and EDL of `match` and `duplicates`."""

import csv
import io
import json
import shutil
import sys
from dataclasses import replace

import lxml.html
import numpy as np
import pytest
from pytest import approx

import mp7gen
from mp7gen.alignment.tracing.overlaps import Overlap
from mp7gen.cli import main
from mp7gen.errors import OptionError
from mp7gen.identify.matching.catalog_adapter import open_corpus
from mp7gen.identify.usage.attribution import attribute_overlaps, is_same_picture
from mp7gen.identify.usage.copy_propagation import propagate_to_copies
from mp7gen.identify.usage.sound_snapping import snap_sounds
from mp7gen.model import Metadata
from mp7gen.publication import PublicationPolicy
from mp7gen.store.catalog import run_with_catalog
from mp7gen.store.published_store import PublishedStore
from tests.identify.synthetic_footage import make_description, make_shot, write_y4m
from tests.identify.synthetic_sound import make_programme, make_sound_description, slice_sound

RIGHTS = '=Harbour <b>Board</b>,\n"all" media'
HARBOUR_FRAMES = np.concatenate([make_shot(1, 83), make_shot(2, 67), make_shot(3, 50)])
MARKET_FRAMES = make_shot(4, 150)
# 3.6 s of the harbour across its first cut, 2 s that are not stored, and 2.4 s of the market.
PROGRAMME_FRAMES = np.concatenate([HARBOUR_FRAMES[33:123], make_shot(5, 50), MARKET_FRAMES[57:117]])


@pytest.fixture(scope="module")
def programme_path(tmp_path_factory):
    """Return a description that has the harbour's own sound for 3.6 s, and music throughout."""
    samples = 0.5 * slice_sound(make_programme(2, 10), 1, 9)
    harbour_samples = slice_sound(make_programme(1, 8), 1.32, 4.92)
    samples[: len(harbour_samples)] += 0.5 * harbour_samples
    path = tmp_path_factory.mktemp("programme") / "programme.xml"
    mp7gen.write(make_sound_description("programme.mov", samples, PROGRAMME_FRAMES, cuts=[50, 90, 140]), path)
    return path


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = tmp_path_factory.mktemp("store")
    harbour = make_sound_description(
        "harbour.mov", make_programme(1, 8), HARBOUR_FRAMES, cuts=[83, 150], start_timecode="10:00:00:00", reel="R12"
    )
    descriptions = (
        replace(harbour, metadata=Metadata(identifier="F12", title="Harbour", rights=RIGHTS)),
        replace(harbour, media=replace(harbour.media, uri="access-copy.mp4", start_timecode=None, reel=None)),
        replace(make_description("market.mov", MARKET_FRAMES), metadata=Metadata(fields=(("access", "closed"),))),
        make_sound_description("music.wav", make_programme(2, 10)),
    )
    for description in descriptions:
        mp7gen.write(description, store / f"{description.media.uri}.xml")
    return store


@pytest.fixture(scope="module")
def usage(programme_path, store):
    return mp7gen.usage(programme_path, store)


@pytest.fixture
def run_command(monkeypatch, capsys, store):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["mp7gen", *map(str, arguments), "--store", str(store)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code, *capsys.readouterr()

    return run


def get_sources_by_name(usage):
    return {source.description.stem: source for source in usage.sources}


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_usage_counts_copies_once_and_names_the_alternative(usage):
    sources = get_sources_by_name(usage)
    assert sources.keys() == {"harbour.mov", "market.mov", "music.wav"}
    harbour = sources["harbour.mov"]
    assert (harbour.identifier, harbour.picture_seconds, harbour.sound_seconds, harbour.seconds) == ("F12", *[3.6] * 3)
    for use in harbour.uses:
        assert (use.match.start_timecode, use.match.end_timecode) == ("10:00:01:08", "10:00:04:23")
        assert [match.description.stem for match in use.alternatives] == ["access-copy.mp4"]
    assert (sources["market.mov"].seconds, sources["market.mov"].restricted) == (2.4, True)


def test_music_under_other_sound_is_a_simultaneous_source(usage):
    picture, sound = usage.channels
    assert picture.unidentified == ((3.6, 5.6),)
    assert get_sources_by_name(usage)["music.wav"].sound_seconds == approx(8, abs=0.6)
    assert sound.simultaneous_seconds == approx(3.6, abs=0.6)
    for item in usage.channels:
        assert item.source_seconds - item.simultaneous_seconds + item.unidentified_seconds == approx(8)


def test_usage_files_add_up_and_keep_catalogue_text_inert(usage, tmp_path):
    for name in ("usage.csv", "usage.json", "usage.txt"):
        mp7gen.write_results(usage, tmp_path / name)
    rows = parse_csv((tmp_path / "usage.csv").read_text())
    for column in ("picture_seconds", "sound_seconds"):
        assert sum(float(row[column] or 0) for row in rows) == approx(8)
    assert {row["rights"] for row in rows if row["identifier"] == "F12"} == {f"'{RIGHTS}"}
    assert json.loads((tmp_path / "usage.json").read_text())["channels"][0]["unidentified"] == [[3.6, 5.6]]
    assert "Picture: 6.00 s from sources + 2.00 s not identified = 8.00 s" in (tmp_path / "usage.txt").read_text()
    mp7gen.write_usage_report(usage, tmp_path / "usage.html")
    cells = [cell.text_content() for cell in lxml.html.parse(tmp_path / "usage.html").iter("td")]
    assert {RIGHTS, "10:00:01:08", "00:00:05:15"} <= set(cells)
    with pytest.raises(OptionError, match="text, json, csv"):
        mp7gen.write_results(usage, tmp_path / "usage.edl")


def test_stored_programme_and_excluded_recordings_are_not_sources(programme_path, store, tmp_path):
    shutil.copytree(store, tmp_path / "store")
    shutil.copy(programme_path, tmp_path / "store")
    usage = mp7gen.usage(programme_path, tmp_path / "store", exclude="F12")
    assert get_sources_by_name(usage).keys() == {"access-copy.mp4", "market.mov", "music.wav"}
    assert len(usage.excluded) == 2
    with pytest.raises(OptionError, match="F13"):
        mp7gen.usage(programme_path, store, exclude=["F13"])


def test_stored_programme_does_not_hide_the_source_of_a_portrait_crop(tmp_path):
    frames = MARKET_FRAMES[25:100]
    width = frames.shape[2]
    cropped_frames = frames[:, :, np.linspace(0.34 * width, 0.66 * width, width).astype(int)]
    programme = make_description("programme.mov", cropped_frames)
    programme = replace(programme, media=replace(programme.media, width=180, height=320))
    mp7gen.write(make_description("market.mov", MARKET_FRAMES), tmp_path / "market.mov.xml")
    mp7gen.write(programme, tmp_path / "programme.mov.xml")
    usage = mp7gen.usage(programme, tmp_path)
    assert (list(get_sources_by_name(usage)), len(usage.excluded)) == (["market.mov"], 1)


def test_restricted_copy_is_marked_when_another_copy_is_counted(tmp_path):
    market = make_description("market.mov", MARKET_FRAMES)
    mp7gen.write(replace(market, metadata=Metadata(rights="CC BY")), tmp_path / "open.xml")
    mp7gen.write(replace(market, metadata=Metadata(fields=(("access", "closed"),))), tmp_path / "closed.xml")
    clip = make_description("clip.mov", MARKET_FRAMES[25:100])
    for result in (mp7gen.usage(clip, tmp_path), mp7gen.match(clip, tmp_path)):
        mp7gen.write_results(result, tmp_path / "result.txt", overwrite=True)
        assert (tmp_path / "result.txt").read_text().count("access is restricted") == 1


def test_use_found_in_one_copy_is_propagated_to_copies_that_have_it(tmp_path):
    frames_by_name = {"full": HARBOUR_FRAMES, "late": HARBOUR_FRAMES[25:], "opening": HARBOUR_FRAMES[:83]}
    for name, frames in frames_by_name.items():
        mp7gen.write(make_description(f"{name}.mov", frames), tmp_path / f"{name}.xml")

    def propagate_last_use(catalog):
        rows_by_id = {row.id: row for row in catalog.get_rows()}
        ids_by_name = {row.path.stem: row.id for row in rows_by_id.values()}
        pictures = [Overlap(-1, source_id, 1.0, 0, 1, 2, 3) for source_id in rows_by_id]
        pictures.append(Overlap(-1, ids_by_name["late"], 1.0, 5, 6, 3.5, 4.5))
        added_pictures = propagate_to_copies(pictures, rows_by_id, open_corpus(catalog))[len(pictures) :]
        return [(rows_by_id[item.source_id].path.stem, item.query_start, item.start) for item in added_pictures]

    assert run_with_catalog(tmp_path, propagate_last_use) == [("full", 5, approx(4.5, abs=0.1))]


def test_sound_ends_where_the_next_source_is_cut_in():
    sounds = [Overlap(-1, 1, 1.0, 0, 6.2, 10, 16.2), Overlap(-1, 2, 1.0, 5.9, 11, 1.9, 7)]
    first, second = snap_sounds(sounds, [Overlap(-1, 2, 1.0, 6, 11, 2, 7)])
    assert (first.query_end, first.end, second.query_start, second.start) == approx((6, 16, 6, 2))


def test_usage_refuses_an_edl_output(run_command, programme_path, tmp_path):
    status, _, error_text = run_command("usage", programme_path, "-o", tmp_path / "usage.edl")
    assert (status, "cannot write an EDL" in error_text) == (2, True)


def test_usage_of_a_video_file_is_frame_accurate(run_command, tmp_path):
    write_y4m(tmp_path / "programme.y4m", PROGRAMME_FRAMES)
    status, text, _ = run_command("usage", tmp_path / "programme.y4m", "--csv", "--report", tmp_path / "usage.html")
    uses = [row for row in parse_csv(text) if row["row"] == "use"]
    assert (status, (tmp_path / "usage.html").exists()) == (0, True)
    assert [(row["programme_in"], row["programme_out"]) for row in uses] == [
        ("00:00:00:00", "00:00:03:15"),
        ("00:00:05:15", "00:00:08:00"),
    ]
    assert uses[0]["source_in"] == "10:00:01:08"


def test_split_screen_counts_both_sources_and_a_longer_copy_only_its_remainder():
    left, right = (0, 0, 64, 80), (64, 0, 128, 80)
    overlaps = [
        Overlap(-1, 1, 1.0, 0, 4, 10, 14, region=left),
        Overlap(-1, 2, 1.0, 0, 4, 20, 24, region=right),
        Overlap(-1, 3, 1.0, 0, 6, 30, 36, reversed=True, region=left),
    ]
    attributions = attribute_overlaps(overlaps, [1, 2, 3], is_same_picture)
    assert [item.overlap[3:7] for item in attributions] == [(0, 4, 10, 14), (0, 4, 20, 24), (4, 6, 30, 32)]
    assert [[overlap[3:7] for overlap in item.alternatives] for item in attributions] == [[(0, 4, 32, 36)], [], []]


def test_match_gives_catalogue_fields_in_every_format(programme_path, store, tmp_path):
    answer = mp7gen.match(programme_path, store)
    for name in ("matches.txt", "matches.json", "matches.edl"):
        mp7gen.write_results(answer, tmp_path / name)
    fields = 'F12 "Harbour", rights: =Harbour <b>Board</b>, "all" media'
    assert fields in (tmp_path / "matches.txt").read_text()
    assert RIGHTS in [match["rights"] for match in json.loads((tmp_path / "matches.json").read_text())["matches"]]
    edl = (tmp_path / "matches.edl").read_text()
    assert "R12      AA/V  C        10:00:01:08 10:00:04:23" in edl and fields in edl
    mp7gen.write_match_report([answer], tmp_path / "matches.html")
    assert f"Rights: {RIGHTS}" in lxml.html.parse(tmp_path / "matches.html").getroot().text_content()


def test_match_csv_has_a_row_for_an_unreadable_query(run_command, programme_path, tmp_path):
    status, text, _ = run_command("match", tmp_path / "missing.mp4", programme_path, "--csv")
    assert status == 3
    assert {(row["verdict"], row["identifier"]) for row in parse_csv(text)} == {
        ("error", ""),
        ("match", ""),
        ("match", "F12"),
    }


def test_published_store_hides_a_restricted_source(programme_path, store):
    usage = mp7gen.usage(programme_path, PublishedStore(store, PublicationPolicy()))
    assert {source.video for source in usage.sources} == {"harbour.mov", "music.wav"}


def test_duplicates_writes_csv_and_edl(run_command, tmp_path):
    (row,) = parse_csv(run_command("duplicates", "--csv")[1])
    assert (row["relation"], row["other_identifier"], row["other_end_timecode"]) == ("copy", "F12", "10:00:08:00")
    assert run_command("duplicates", "-o", tmp_path / "pairs.edl")[:2] == (0, "")
    assert "10:00:00:00 10:00:08:00 01:00:08:00 01:00:16:00" in (tmp_path / "pairs.edl").read_text()
    assert 'F12 "Harbour"' in run_command("duplicates")[1]
    assert "write a .csv file" in run_command("duplicates", "-o", tmp_path / "pairs.xlsx")[2]


def test_duplicates_and_compare_give_a_cut_as_the_same_frame(tmp_path):
    source = make_description("source", HARBOUR_FRAMES, cuts=[83, 150])
    frames = np.concatenate([make_shot(6, 41), HARBOUR_FRAMES[83:150], make_shot(7, 33)])
    excerpt = make_description("excerpt", frames, cuts=[41, 108])
    for description in (source, excerpt):
        mp7gen.write(description, tmp_path / f"{description.media.uri}.xml")
    (part,) = mp7gen.duplicates(tmp_path)[0].parts
    (change,) = (change for change in mp7gen.compare(source, excerpt).changes if change.change == "same")
    assert (part.start, part.end, part.query_start, part.query_end) == (3.32, 6.0, 1.64, 4.32)
    assert (change.a_start, change.a_end, change.b_start, change.b_end) == (3.32, 6.0, 1.64, 4.32)
