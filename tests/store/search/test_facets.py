"""Test the counts by decade, genre and keyword, the filters that narrow by them, and hits that share a segment."""

from dataclasses import replace

import pytest

import mp7gen
from mp7gen.errors import LimitError, OptionError
from mp7gen.export.results.hit_output import render_hits
from mp7gen.model import CameraMove, Cue, Metadata, MicroSegment, Motion, Track, TrackKind
from mp7gen.model.track_kinds import TRACK_KIND_SPECS
from mp7gen.store.catalog import run_with_catalog
from mp7gen.store.search.facets import count_facets
from mp7gen.store.search.filters.filter_set import FilterSet
from mp7gen.store.search.hit_lookup import HitReference, look_up_hits
from tests.store.builders import make_span, make_static_description, replace_shot

METADATA_BY_NAME = {
    "a": Metadata(date="1968", genres=("Newsreel",), keywords=("ships", "Café, port", "?")),
    "b": Metadata(date="1953-1961", genres=("newsreel", "Drama"), keywords=("ships", "Ships", "tall ships")),
    "c": Metadata(date="2010-12-31", genres=("Newsreel",), keywords=("cafe port",)),
    "d": Metadata(date="before 1956"),
    "e": Metadata(),  # A tape, whose two shots were recorded in different decades.
}


@pytest.fixture(scope="module")
def dated_store(tmp_path_factory):
    """A store of `METADATA_BY_NAME`. Each video has two shots, and the word "harbour" in its first."""
    store = tmp_path_factory.mktemp("dated")
    date_kind = next(kind for kind, spec in TRACK_KIND_SPECS.items() if spec.has_dates)
    recordings = Cue("date-1", make_span(0, 2), "1999-05-01"), Cue("date-2", make_span(2, 4), "2001-05-01")
    for name, metadata in METADATA_BY_NAME.items():
        tracks = [Track("subtitles", TrackKind.SUBTITLES, (Cue("cue-1", make_span(0.5, 1), "The harbour"),))]
        tracks += [Track("dates", date_kind, recordings)] * (name == "e")
        description = replace(make_static_description(f"{name}.mp4", 0, 1), metadata=metadata, tracks=tuple(tracks))
        mp7gen.write(description, store / f"{name}.xml")
    return store


def count_store_facets(store, **filters):
    return run_with_catalog(store, lambda catalog: count_facets(catalog, FilterSet(filters)))


def test_counts_merge_spellings_and_put_a_date_range_in_each_of_its_decades(dated_store):
    facets = count_store_facets(dated_store, level="shot")
    assert (facets.hit_count, facets.video_count) == (10, 5)
    decades = {count.value: count.hit_count for count in facets.decades}
    assert decades == {"1950s": 4, "1960s": 4, "1990s": 1, "2000s": 1, "2010s": 2}
    assert [(count.value, count.hit_count, count.video_count) for count in facets.genres] == [
        ("Newsreel", 6, 3),
        ("Drama", 2, 1),
    ]
    assert [count.video_count for count in facets.keywords] == [2, 2, 1]


@pytest.mark.parametrize("filters", [{"text": "harbour"}, {"motion": "fixed"}, {"text": "harbour", "level": "scene"}])
def test_each_count_is_the_number_of_hits_after_narrowing(dated_store, filters):
    facets = count_store_facets(dated_store, **filters)
    narrowings = [
        ({}, facets.hit_count),
        *(({"from_date": count.value, "to_date": count.value}, count.hit_count) for count in facets.decades),
        *(({"genre": count.value}, count.hit_count) for count in facets.genres),
        *(({"keyword": count.value}, count.hit_count) for count in facets.keywords),
    ]
    assert len(narrowings) >= 10
    for narrowing, expected_count in narrowings:
        assert len(mp7gen.search(dated_store, **filters, **narrowing)) == expected_count, narrowing


def test_date_range_includes_both_ends_and_repeated_values_all_match(dated_store):
    def search_names(**filters):
        return "".join(hit.description.stem for hit in mp7gen.search(dated_store, level="video", **filters))

    assert search_names(from_date=1968, to_date=2010) == "ace"
    assert search_names(from_date=1969, to_date="2010-12-30") == "e"
    assert search_names(genre=["newsreel", "drama"]) == search_names(keyword=["ships", "tall ships"]) == "b"
    assert [count.value for count in count_store_facets(dated_store, from_date=1961, to_date=1970).decades] == ["1960s"]
    with pytest.raises(OptionError, match=r"from_date \(2010\) and to_date \(1968\)"):
        search_names(from_date=2010, to_date=1968)
    with pytest.raises(LimitError, match="at most 16"):
        search_names(keyword=list(map(str, range(17))))


def test_a_pan_and_a_tilt_that_start_together_are_both_in_a_timeline(tmp_path):
    pan, tilt = (CameraMove(Motion(name), 127, 400) for name in ("pan-left", "tilt-up"))
    micro_segments = (
        MicroSegment("shot-1.micro-1", make_span(0, 1), (pan, tilt)),
        MicroSegment("shot-1.micro-2", make_span(1, 2), (pan,)),
    )
    description = replace_shot(make_static_description("a.mp4", 0), 0, micro_segments=micro_segments)
    mp7gen.write(description, tmp_path / "a.xml")
    hits = mp7gen.search(tmp_path, motion="pan,tilt")
    edl = b"".join(render_hits(hits, "edl")).decode()
    assert (edl.count("FROM CLIP NAME"), edl.count("pan-left"), edl.count("tilt-up")) == (2, 1, 1)

    def look_up_again(catalog):
        (row,) = catalog.get_rows()
        return look_up_hits(catalog, [HitReference(row, hit.segment, hit.span, hit.summary) for hit in hits])

    assert run_with_catalog(tmp_path, look_up_again) == hits
