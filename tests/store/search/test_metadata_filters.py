"""Test the date and field filters of `search`."""

from dataclasses import replace
from fractions import Fraction

import pytest

import mp7gen
from mp7gen.errors import OptionError
from mp7gen.model import Creator, Cue, Metadata, Track, TrackKind
from tests.store.builders import make_static_description

METADATA_BY_NAME = {
    "a": Metadata(
        "F/1", date="c. 1921", rights="© Port", genres=("Newsreel",), creators=(Creator("A. Roe", "director"),)
    ),
    "b": Metadata(date="1953-1961", genres=("Drama", "Short film"), languages=("fr",), fields=(("Can no.", "B4"),)),
    "c": Metadata(date="1960", summary="Roe on a newsreel"),
    "d": Metadata(date="wartime"),
}


@pytest.fixture
def search_names(store):
    """A function that searches a store of `METADATA_BY_NAME`, and concatenates the names of the hits."""
    store.mkdir(exist_ok=True)
    for seed, (name, metadata) in enumerate(METADATA_BY_NAME.items()):
        mp7gen.write(replace(make_static_description(f"{name}.mp4", seed), metadata=metadata), store / f"{name}.xml")
    return lambda **filters: "".join(hit.description.stem for hit in mp7gen.search(store, **filters))


def test_date_range_matches_if_any_of_its_days_does(search_names, store):
    assert search_names(before=1960) == "ab"
    assert search_names(after="1960") == "b"
    assert search_names(after=1923, before="1960-01-02") == "bc"
    assert mp7gen.search(store, before=1960).notices == ["videos that have no date are left out: 1 of 4"]
    for invalid_filters in {"before": "soon"}, {"after": 1960, "before": 1961}, {"field": "genre"}:
        with pytest.raises(OptionError):
            search_names(**invalid_filters)


def test_field_filter_accepts_any_alias_of_a_field(search_names):
    for field in "genre=newsreel", {"Director": "roe"}, "creators=roe":
        assert search_names(field=field) == "a", field
    for field in "language=French", "can no=b4", 'genre="short film"':
        assert search_names(field=field) == "b", field


def test_values_of_one_field_are_alternatives_and_different_fields_must_all_match(search_names):
    assert search_names(field=["genre=drama", "genre=news*"]) == "ab"
    assert search_names(field=["genre=drama", "director=roe"]) == search_names(field='genre="drama short"') == ""


def test_text_filter_searches_metadata_fields(search_names):
    assert search_names(text="newsreel") == "ac"
    assert search_names(text="port") == "a"
    assert search_names(text="newsreel", after=1950) == "c"


def test_notice_for_an_unknown_field_lists_the_known_fields(search_names, store):
    notice = mp7gen.search(store, field="gener=x").notices[0]
    assert notice.startswith("no video has the field 'gener'; there are canno")


def test_hits_include_the_video_metadata(search_names, store):
    hits = mp7gen.search(store, before=1930, level="shot")
    assert {(hit.level, hit.identifier, hit.date, hit.rights) for hit in hits} == {("shot", "F/1", "c. 1921", "© Port")}


def test_date_filter_uses_the_date_of_each_recording_on_a_tape(store):
    store.mkdir(exist_ok=True)
    tape = make_static_description("tape.dv", 1, 2, 3)
    cues = (
        Cue(f"r{shot_index}", shot.span, f"200{shot_index}-05-01T12:00:00")
        for shot_index, shot in enumerate(tape.shots)
    )
    mp7gen.write(replace(tape, tracks=(Track("recordings", TrackKind.RECORDINGS, tuple(cues)),)), store / "t.xml")
    assert [hit.segment for hit in mp7gen.search(store, after=2000)] == ["r1", "r2"]
    assert [hit.span.start for hit in mp7gen.search(store, before=2001, level="shot")] == [Fraction(0)]
