"""Test the query language on known texts, and against a naive implementation on random ones."""

import random
import sqlite3
from contextlib import closing
from dataclasses import replace
from fractions import Fraction

import pytest

import mp7gen
from mp7gen.errors import LimitError, OptionError
from mp7gen.export.results.hit_output import build_hit_row, render_hits
from mp7gen.model import Cue, Track, TrackKind
from mp7gen.model.tracks import TextType, Word
from mp7gen.store.search import hit_order
from mp7gen.store.search.filters.filter_set import FilterSet
from mp7gen.store.search.text import block_batch
from mp7gen.store.search.text.query_parser import parse_query
from mp7gen.store.text.tokenizer import normalize_text, tokenize_text
from tests.store.builders import make_span
from tests.store.text_builders import CUE_SECONDS, make_track, write_tracks


def search_ids(store, **filters):
    """Return each hit as NAME:NUMBER, with a tilde if it is a variant."""
    hits = mp7gen.search(store, **filters)
    return " ".join(f"{hit.description.stem}:{hit.segment.rpartition('-')[2]}{'~' * hit.is_variant}" for hit in hits)


@pytest.fixture(scope="module")
def text_store(tmp_path_factory):
    store = tmp_path_factory.mktemp("texts")
    court_texts = (
        "There were defendants all over the state",
        "of California who made motions for bail.",
        "The California court heard the charges.",
        "Then McGuire didn't change the color: a 12\" disc - twice.",
    )
    court_track = make_track(TrackKind.SUBTITLES, court_texts, "en")
    write_tracks(store, "a", court_track, title="Court report", date="1972", fields=(("status", "not open"),))
    words = Word("Maguire", 100, 600), Word("will", 700, 900), Word("charge.", 1200, 1800)
    speech = make_track(
        TrackKind.SPEECH, ["Maguire will charge.", "Say thank you.", "Thank you.", "The ball, the ball"]
    )
    speech = replace(speech, cues=(replace(speech.cues[0], words=words, speaker="Reporter"), *speech.cues[1:]))
    write_tracks(store, "b", speech, shot_count=8, shot_seconds=1, fields=(("status", "Open"),))
    writing = make_track(TrackKind.WRITING, ["To the light-\nhouse before", "BAKERY", "the storm HARB0UR", "MOCKBA"])
    cues = list(writing.cues)
    cues[1] = replace(cues[1], text_type=TextType.SCENE)
    write_tracks(store, "c", replace(writing, cues=tuple(cues)))
    write_tracks(store, "d", make_track(TrackKind.SUBTITLES, ["我們在家看電視", "电视台"], "zh"))
    write_tracks(store, "e", make_track(TrackKind.SUBTITLES, ["Les chevaux sont chargées", "Ils jumping"], "fr"))
    write_tracks(store, "f", make_track(TrackKind.SUBTITLES, ["before noon", "after dusk"], step_seconds=60))
    return store


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"said": '"state of California"'}, "a:1"),
        ({"said": "\u201cstate of California\u201d", "level": "shot"}, "a:1 a:2"),
        ({"said": '"California of state"'}, ""),
        ({"said": "California defendants"}, "a:1"),
        ({"said": "defendants charges"}, ""),
        ({"said": "defendants charges", "level": "video"}, "a:video"),
        ({"said": '"noon after"'}, ""),
        ({"said": "noon after"}, ""),
        ({"said": "California -bail"}, "a:3"),
        ({"said": "California \u2013bail"}, "a:3"),
        ({"said": "California NOT bail"}, "a:3"),
        ({"said": "California AND NOT (bail OR noon)"}, "a:3"),
        ({"text": "NOT OPEN"}, "a:video"),
        ({"text": "NOT open."}, "a:video"),
        ({"said": "-Say thank you. -Thank you."}, "b:2"),
        ({"said": "the color: a -12 disc."}, "a:4"),
        ({"said": "California -bail."}, "a:3"),
        ({"said": "California -charge"}, "a:2"),
        ({"said": "California -bail", "level": "video"}, ""),
        ({"said": "-the", "before": 1980}, "a:2"),
        ({"said": "(defendants OR court) AND the -(heard charges)"}, "a:1"),
        ({"said": ["defendants", "heard"]}, "a:1 a:3"),
        ({"said": 'McGuire didn\u2019t change the color: a 12" disc - twice.'}, "a:4"),
        ({"said": "Thank you."}, "b:3 b:2"),
        ({"said": '"of calif*"'}, "a:2"),
        ({"said": "charge"}, "b:1 a:3~ e:1~"),
        ({"said": '"charge"'}, "b:1"),
        ({"said": "charge", "level": "shot"}, "b:2 a:3~ e:1~"),
        ({"said": "maguire"}, "b:1 a:4~"),
        ({"said": "Bell"}, ""),
        ({"said": "Maguire-Charge"}, "b:1~"),
        ({"said": "Calefornia OR Hurd"}, "a:2~ a:3~"),
        ({"said": "colour"}, "a:4~"),
        ({"said": "bail"}, "a:2"),
        ({"said": "cheval"}, "e:1~"),
        ({"said": "jump"}, ""),
        ({"said": "电视"}, "d:2 d:1~"),
        ({"said": "「電視」"}, "d:1"),
        ({"said": "reporter"}, "b:1"),
        ({"said": "lighthouse"}, ""),
        ({"written": '"the lighthouse before the storm"'}, "c:1"),
        ({"written": "light-house"}, "c:1"),
        ({"written": "bakery"}, "c:2"),
        ({"written": "bak ery"}, "c:2~"),
        ({"written": "harbour"}, "c:3~"),
        ({"written": "Москва"}, "c:4~"),
        ({"text": "report bail"}, "a:2"),
        ({"field": "status=open"}, "a:video b:video"),
        ({"field": "status==open"}, "b:video"),
        ({"field": {"status": ["=not open", "closed"]}}, "a:video"),
        ({"field": "status=open -not"}, "b:video"),
        ({"field": "title=reports", "said": "bail"}, "a:2~"),
        ({"said": "the", "sort": "relevance", "limit": 2}, "b:4 a:3"),
        ({"said": "ball OR court", "sort": "relevance", "level": "video"}, "b:video a:video"),
    ],
)
def test_query_returns_the_expected_hits(text_store, filters, expected):
    assert search_ids(text_store, **filters) == expected


def test_hit_has_the_time_of_its_words_if_known_and_else_of_its_cues(text_store):
    def get_span(**filters):
        return mp7gen.search(text_store, **filters)[0].span

    assert get_span(said="will charge") == make_span(0.7, 1.8)
    assert get_span(said="charge say") == make_span(1.2, 4)
    assert get_span(said="will", level="cue") == make_span(0, 2)
    assert get_span(said="state of") == make_span(0, 4)


def test_word_that_ends_on_a_shot_boundary_is_not_in_the_next_shot(tmp_path):
    cue = Cue(
        "speech.cue-1",
        make_span(Fraction(1, 10), 1),
        "first second",
        words=(Word("first", 0, 200), Word("second", 200, 400)),
    )
    for name in "ab":  # In floating point, 0.1 + 0.2 exceeds 0.3.
        write_tracks(tmp_path, name, Track("speech", TrackKind.SPEECH, (cue,)), shot_seconds=Fraction(3, 10))
    assert search_ids(tmp_path, said="first", level="shot") == "a:1 b:1"


def test_outputs_show_the_matched_words_in_context(text_store):
    exact_hit, variant_hit = mp7gen.search(text_store, said="Maguire")
    assert exact_hit.context == "Reporter: [Maguire] will charge."
    row = build_hit_row(variant_hit)
    assert (row["matched"], row["is_variant"], row["context"][:21]) == ("McGuire", True, "Then [McGuire] didn't")
    assert b"McGuire (variant)" in b"".join(render_hits([variant_hit], "table"))
    assert (
        mp7gen.search(text_store, text="reports bail")[0].context
        == "Court [report] | of California who made motions for [bail]."
    )


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ('fish "market', 'said: unclosed quote at character 6: fish >>>"market'),
        ("(a OR b", "said: unclosed ( at character 1: >>>(a OR b"),
        ("a\nb)", "said: unmatched ) at character 4: a b>>>)"),
        ("a OR", "said: a word is missing at character 5: a OR>>>"),
        ("a () b", "said: a word is missing at character 4: a (>>>) b"),
        ("- ?", "the search text '- ?' has no words"),
    ],
)
def test_malformed_query_names_the_position(query, message):
    with pytest.raises(OptionError) as error:
        parse_query([query], "said")
    assert str(error.value) == message


def test_limits_of_length_and_depth():
    assert parse_query(["(" * 16 + "a" + ")" * 16], "text") == parse_query(["a"], "text")
    for query in "(" * 17 + "a" + ")" * 17, "a" * 2001:
        with pytest.raises(LimitError):
            parse_query([query], "text")


def test_random_input_is_searched_or_rejected_in_one_line(text_store):
    generator, messages = random.Random(1), []
    pieces = [*"()\"\u201c-*:'\n\0\ud800½é視", " ", " ", " OR ", " AND ", "the", "bail", "12"]
    for _ in range(150):
        text = "".join(generator.choices(pieces, k=generator.randint(1, 7)))
        assert [token.word for token in tokenize_text(text)] == normalize_text(text).split()
        try:
            mp7gen.search(text_store, text=text, limit=1)
        except OptionError as error:
            messages.append(str(error))
    assert 10 < len(messages) < 100
    assert all(message.isprintable() for message in messages)


def test_words_of_a_deleted_description_leave_the_vocabulary(tmp_path):
    write_tracks(tmp_path, "a", make_track(TrackKind.SUBTITLES, ["shared secret"]))
    write_tracks(tmp_path, "b", make_track(TrackKind.SUBTITLES, ["shared"]))
    assert search_ids(tmp_path, said="secrets") == "a:1~"
    (tmp_path / "a.xml").unlink()
    assert search_ids(tmp_path, said="sharing OR secrets") == "b:1~"
    with closing(sqlite3.connect(next(tmp_path.rglob("catalog.sqlite")))) as connection:
        assert {word for (word,) in connection.execute("SELECT word FROM words")} == {"shared", "b", "mp4"}


@pytest.mark.parametrize(
    ("query", "expected", "reads_whole_store"),
    [("the", "a:1 a:3", False), ("charge", "b:1 a:3~", True)],
)
def test_search_stops_reading_when_no_other_video_can_outrank_its_hits(
    text_store, monkeypatch, query, expected, reads_whole_store
):
    searched_counts, find_rank_bounds = [], FilterSet.find_rank_bounds

    def record_partition(filter_set, catalog, subset_ids, max_count):
        searched_counts.append(len(subset_ids))
        return find_rank_bounds(filter_set, catalog, subset_ids, max_count)

    monkeypatch.setattr(hit_order, "_FIRST_PARTITION_SIZE", 1)
    monkeypatch.setattr(FilterSet, "find_rank_bounds", record_partition)
    assert search_ids(text_store, said=query, limit=2) == expected
    assert (sum(searched_counts) == 6) == reads_whole_store


VOCABULARY = ["ab", "cd", "ef", "gh", "ij", "kl", "mn", "op", "qr", "st"]  # Too short to have variants.


def generate_query(generator, depth):
    """Return a query's text, and a function from (a video's cues, some cue indices) to whether those satisfy it."""
    kind = generator.choice(["phrase", "or", "not", "near"] if depth else ["phrase"])
    if kind in ("phrase", "near"):
        words = generator.sample(VOCABULARY, generator.randint(1, 2) if kind == "phrase" else 3)

        def is_satisfied(cues, indices):
            tokens = [(word, index) for index, cue in enumerate(cues) for word in cue]
            for start in range(len(tokens)):
                for end in range(start + 1, min(start + len(words) + 10, len(tokens)) + 1):
                    window = [word for word, _ in tokens[start:end]]
                    is_shortest = set(words) <= set(window) and window.count(window[0]) == window.count(window[-1]) == 1
                    is_near = kind == "near" and is_shortest and {window[0], window[-1]} <= set(words)
                    if (window == words or is_near) and any(index in indices for _, index in tokens[start:end]):
                        return True
            return kind == "near" and set(words) <= {word for word, index in tokens if index in indices}

        return f'"{" ".join(words)}"' if kind == "phrase" else f"({' '.join(words)})", is_satisfied
    (left_text, left), (right_text, right) = generate_query(generator, depth - 1), generate_query(generator, depth - 1)
    if kind == "or":
        return f"({left_text} OR {right_text})", lambda *arguments: left(*arguments) or right(*arguments)
    return f"({left_text} -{right_text})", lambda *arguments: left(*arguments) and not right(*arguments)


def test_random_queries_agree_with_a_naive_implementation(tmp_path, monkeypatch):
    monkeypatch.setattr(block_batch, "_MAX_BATCH_BLOCKS", 2)
    monkeypatch.setattr(hit_order, "_FIRST_PARTITION_SIZE", 1)
    generator = random.Random(2)
    cues_by_name = {
        name: [generator.choices(VOCABULARY, k=generator.randint(1, 5)) for _ in range(8)] for name in "abc"
    }
    for name, cues in cues_by_name.items():
        write_tracks(tmp_path, name, make_track(TrackKind.SUBTITLES, map(" ".join, cues)), shot_seconds=2 * CUE_SECONDS)
    for _ in range(25):
        text, is_satisfied = generate_query(generator, 2)
        for level, cue_count in ("cue", 1), ("shot", 2):
            expected = {
                f"{name}:{index // cue_count + 1}"
                for name, cues in cues_by_name.items()
                for index in range(0, len(cues), cue_count)
                if is_satisfied(cues, range(index, index + cue_count))
            }
            assert set(search_ids(tmp_path, said=text, level=level).split()) == expected, (text, level)
        for sort in "time", "relevance":  # A limit must not change the order.
            all_hits = search_ids(tmp_path, said=text, sort=sort).split()
            assert search_ids(tmp_path, said=text, sort=sort, limit=3).split() == all_hits[:3], text
