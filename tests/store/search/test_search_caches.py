"""Test that what searches reuse follows the changes of a store."""

from mp7gen.model import TrackKind
from mp7gen.store.catalog import Catalog
from mp7gen.store.search.filters.filter_set import FilterSet
from tests.store.text_builders import make_track, write_tracks


def test_partition_finds_words_that_were_added_after_the_previous_one(tmp_path):
    write_tracks(tmp_path, "a", make_track(TrackKind.SPEECH, ["harbour"]))
    filter_set = FilterSet({"said": "harb*"})
    with Catalog(tmp_path) as catalog:
        assert len(filter_set.copy().find_candidate_ids(catalog)) == 1
        assert catalog.count_descriptions_without_tracks([TrackKind.SPEECH]) == 0
        write_tracks(tmp_path, "b", make_track(TrackKind.SPEECH, ["harbinger"]))
        write_tracks(tmp_path, "c")
        with Catalog(tmp_path):
            pass
        assert len(filter_set.copy().find_candidate_ids(catalog)) == 2
        assert catalog.count_descriptions_without_tracks([TrackKind.SPEECH]) == 1
