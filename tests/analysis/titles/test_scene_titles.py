"""The choice of a scene's title from its evidence."""

import random
from dataclasses import replace
from itertools import pairwise

import pytest

from mp7gen.analysis.titles.scene_titles import refresh_titles
from mp7gen.model import Group, Shot, Stretch, StretchKind, TextType, TrackKind
from tests.audio_recordings import make_span
from tests.titled_scenes import list_titles, make_description, make_track


def derive_titles(*tracks, **fields):
    return list_titles(refresh_titles(replace(make_description(*tracks), **fields)))


def derive_phrase(*texts, language=None):
    cues = [(2 * index, 2 * index + 2, text) for index, text in enumerate(texts)]
    return derive_titles(make_track(TrackKind.SUBTITLES, *cues, language=language))[0][0]


def test_caption_precedes_speech_which_precedes_subjects():
    assert derive_titles(
        make_track(TrackKind.WRITING, (1, 4, "THE HARBOUR")),
        make_track(TrackKind.SPEECH, (5, 8, "Boats leave at dawn."), (35, 38, "And then, the nets are mended.")),
        make_track(TrackKind.SUBJECTS, (0, 90, "boat"), (60, 75, "gull")),
    ) == [("THE HARBOUR", "writing"), ("The nets are mended", "speech"), ("Gull, boat", "subjects")]


@pytest.mark.parametrize(
    ("spans", "expected"),
    [([(0, 12)], None), ([(0, 3), (6, 9)], None), ([(0, 3), (6, 9), (12, 15)], "Gull"), ([(0, 12), (12, 30)], "Gull")],
)
def test_subject_must_recur_or_fill_much_of_its_scene(spans, expected):
    edges = sorted({0, 30, 60, 90, *(time for span in spans for time in span)})
    shots = tuple(Shot(f"shot-{start}", make_span(start, end)) for start, end in pairwise(edges))
    subjects = make_track(TrackKind.SUBJECTS, *((*span, "gull") for span in spans), confidence=0.9)
    assert derive_titles(subjects, scenes=(Group("scene-1", make_span(0, 90), shots),))[0][0] == expected


def test_text_that_returns_in_its_scene_ranks_below_speech():
    writing = make_track(TrackKind.WRITING, (1, 4, "FISH MARKET"), (20, 25, "FISH MARKET"))
    assert derive_titles(writing, make_track(TrackKind.SPEECH, (5, 8, "Boats leave at dawn.")))[0][1] == "speech"


def test_scene_without_evidence_is_untitled():
    speech = make_track(TrackKind.SPEECH, (1, 2, "Oh, thank you."), (31, 33, "[engine noise]"), language="en")
    misheard = make_track(TrackKind.SPEECH, (61, 63, "Purple engines sing."), confidence=0.3)
    assert derive_titles(speech) == derive_titles(misheard) == [(None, None)] * 3


def test_rolling_credits_are_titled_as_such():
    credits = Stretch("stretch-1", make_span(62, 90), StretchKind.CREDITS)
    writing = make_track(TrackKind.WRITING, (63, 66, "Best boy"))
    assert derive_titles(writing, stretches=(credits,))[2] == ("Credits", "stretch")


@pytest.mark.parametrize(
    "writing",
    [
        make_track(TrackKind.WRITING, (0, 90, "CHANNEL FOUR")),
        make_track(TrackKind.WRITING, *((start, start + 5, "NEWS 24") for start in (0, 20, 40, 60))),
        make_track(TrackKind.WRITING, (0, 5, "EXIT ONLY"), text_type=TextType.SCENE),
        make_track(TrackKind.WRITING, (0, 5, "Hxrbovr"), confidence=0.6),
        make_track(TrackKind.WRITING, (0, 5, "TCR 10:00:01:12"), (6, 9, "www.example.org"), (3, 6, "© 1960 Acme")),
    ],
    ids=["logo", "recurring logo", "sign", "misread", "technical"],
)
def test_other_writing_is_not_a_title(writing):
    assert derive_titles(writing) == [(None, None)] * 3


def test_late_caption_is_used_only_without_speech():
    writing = make_track(TrackKind.WRITING, (20, 25, "Leith Docks"))
    speech = make_track(TrackKind.SPEECH, (5, 8, "Boats leave at dawn."))
    assert derive_titles(writing)[0] == ("Leith Docks", "writing")
    assert derive_titles(writing, speech)[0] == ("Boats leave at dawn", "speech")


@pytest.mark.parametrize(
    ("language", "texts", "expected"),
    [
        ("en", ["Well, yes.", "Mr. Smith mends", "the old nets."], "Mr. Smith mends the old nets"),
        (None, ["ANNA: And the harbour froze over. (laughs)"], "The harbour froze over"),
        ("de", ["Ja, das ist so.", "Und die Fischer flicken ihre Netze."], "Die Fischer flicken ihre Netze"),
        ("fr", ["Oui, c'est ça.", "Mais l'usine ferme ses portes !"], "L'usine ferme ses portes"),
        ("ru", ["Да, это так.", "Рыбаки чинят сети."], "Рыбаки чинят сети"),
        ("fi", ["Joo.", "Kalastajat korjaavat verkkoja."], "Kalastajat korjaavat verkkoja"),
        ("hi", ["हाँ।", "मछुआरे जाल सुधारते हैं।"], "मछुआरे जाल सुधारते हैं"),
        ("ja", ["はい。", "漁師が網を直しています。"], "漁師が網を直しています"),
    ],
)
def test_key_phrase_is_found_in_any_language(language, texts, expected):
    assert derive_phrase(*texts, language=language) == expected


def test_phrase_keeps_its_negation():
    assert "never" in derive_phrase("We never saw the mayor steal public money from city banks.", language="en")


def test_words_of_every_scene_do_not_distinguish_one():
    cues = [(start, start + 2, "Captain Hansen sails north.") for start in (1, 31, 61)]
    speech = make_track(TrackKind.SPEECH, *cues, (5, 7, "Ice blocks the fjord."), language="en")
    assert derive_titles(speech)[0] == ("Ice blocks the fjord", "speech")


def test_title_is_always_a_short_quotation():
    generator = random.Random(1)
    words = ["the", "and", "not", "harbour", "nets,", "boats.", "of", "froze", "Mr.", "mended", "42", "don't"]
    words += ["-", "...", "é", "網を直す", "♪", "'"]
    for _ in range(200):
        text = " ".join(generator.choices(words, k=generator.randint(1, 30)))
        title = derive_phrase(text, language=generator.choice([None, "en", "fi"])) or ""
        assert len(title) <= 60
        assert title.rstrip(" …").lower() in text.lower()
