"""Test the exports of a store and of its search hits."""

import json
from dataclasses import replace
from pathlib import Path

import pandas
import pytest

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.identify.results import Answer, Match, Verdict
from mp7gen.model import Creator, Metadata
from tests.export.csv_parsing import parse_csv_rows
from tests.store.builders import make_static_description

METADATA = Metadata("F/1", "=Été", date="1950s", creators=(Creator("Roe, A.", "director"),), keywords=("fog", "nets"))


@pytest.fixture(autouse=True)
def two_descriptions(store):
    (store / "cards").mkdir(parents=True)
    mp7gen.write(replace(make_static_description("../films/1/a.mp4", 1, 2), metadata=METADATA), store / "a.mp4.xml")
    mp7gen.write(make_static_description("../../films/2/a.mp4", 3), store / "cards/a.mp4.xml")


def test_csv_export_lists_every_shot_and_reports_unreadable_files(run_cli, store):
    (store / "broken.xml").write_text("<Mpeg7>")
    for _ in range(2):
        result = run_cli("export", store, "-o", "all.csv")
        assert (result.returncode, result.stderr.count(b"\n"), b"broken.xml" in result.stderr) == (3, 1, True)
    assert [
        (row["description"], row["video_title"], row["id"]) for row in parse_csv_rows(Path("all.csv").read_bytes())
    ] == [
        ("a.mp4.xml", "'=Été", "shot-1"),
        ("a.mp4.xml", "'=Été", "shot-2"),
        ("cards/a.mp4.xml", "", "shot-1"),
    ]


def test_video_table_round_trips_through_ingest_metadata(store):
    mp7gen.export_store(store, "videos.csv", level="video")
    mp7gen.write(replace(mp7gen.read(store / "a.mp4.xml"), metadata=Metadata()), store / "a.mp4.xml")
    mp7gen.ingest([], store, metadata="videos.csv")
    assert replace(mp7gen.read(store / "a.mp4.xml").metadata, fields=()) == METADATA


def test_directory_export_writes_one_file_per_video(store):
    result = mp7gen.export_store(store, "out", "iiif", base_url="https://example.org/x")
    assert result.files == [Path("out/a.mp4.json"), Path("out/a.mp4-c9f5b8b575.json")]
    assert (result.problems, len(result.notices)) == ([], 4)  # Each video is offline, and needs a new name.
    manifest = json.loads(result.files[1].read_bytes())
    assert manifest["id"] == "https://example.org/x/a.mp4-c9f5b8b575.json"
    assert manifest["items"][0]["items"][0]["items"][0]["body"]["id"] == "https://example.org/x/a-c9f5b8b575.mp4"
    assert mp7gen.export_store(store, "out", "srt").notices == ["skipped 2 of 2 videos, which have no transcript"]
    for output in None, "all.edl", store / "exports":
        with pytest.raises(OptionError):
            mp7gen.export_store(store, output, "edl")


def test_invalid_base_url_is_rejected_before_any_file_is_written(store):
    with pytest.raises(OptionError, match="base URL"):
        mp7gen.export_store(store, "out", "iiif", base_url="example.org")
    assert not Path("out").exists()


def test_rows_have_scalar_values_and_load_into_pandas(store):
    answers = [
        Answer("q.mp4", Verdict.MATCH, (Match("a.mp4", Path("a.xml"), 0.9, 0, 2, 4, 6),)),
        Answer("r.mp4", Verdict.NO_MATCH),
    ]
    tables = [
        mp7gen.rows(result)
        for result in (mp7gen.search(store, before=1960, level="shot"), make_static_description("b", 1, 2), answers)
    ]
    value_types = {type(value) for table in tables for row in table for value in row.values()}
    assert value_types <= {str, int, float, bool, type(None)}
    hits, shots, matches = map(pandas.DataFrame, tables)
    assert (list(hits["identifier"]), hits["end"].sum(), shots["duration"].sum()) == (["F/1"] * 2, 6, 4)
    assert (list(matches["verdict"]), matches["start"].sum()) == (["match", "no match"], 4)
