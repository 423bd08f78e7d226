"""Assign keywords to shots by zero-shot classification of their embeddings, where the model is confident."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np

from mp7gen.common.arrays import Array, Floats, find_true_runs
from mp7gen.descriptors.frame_embeddings import normalise_rows
from mp7gen.recognition.base import RecognizedSegment
from mp7gen.recognition.embeddings.query_correction import PRECOMPUTED_EMBEDDINGS_PATH
from mp7gen.recognition.embeddings.siglip import SiglipModel

_GRAPHICS_PROMPTS = (
    "a title card with text|a slide of text|a logo on a plain background|a computer screenshot|a black screen"
)
_NO_KEYWORD = ""  # the label of a class that produces no keyword
# Each classifier maps its class labels to prompts separated by "|". A class scores the highest cosine similarity among
# its prompts and their mean.
CLASSIFIERS = (
    {
        "close-up": "a close-up of a face|a tight close-up portrait, head and shoulders"
        "|an extreme close-up of an object|a close-up of hands",
        "medium shot": "a medium shot of a person from the waist up|a person seen from the waist up, talking"
        "|two people seen from the waist up|a presenter sitting at a desk, upper body",
        "long shot": "a wide shot of people seen from far away|a long shot, whole bodies small in the frame"
        "|a wide establishing shot of a landscape|a wide view of a large place, from a distance",
        _NO_KEYWORD: _GRAPHICS_PROMPTS,
    },
    {
        "interior": "a scene indoors|inside a room|the interior of a building|inside a hall or a studio",
        "exterior": "a scene outdoors|outside in the open air|a street, outside|a landscape under the sky",
        _NO_KEYWORD: f"{_GRAPHICS_PROMPTS}|a close-up on a plain background|outer space|under water",
    },
    {
        "day": "outdoors in daylight|a street in the daytime|a landscape on a sunny day|outside on a cloudy day",
        "night": "outdoors at night|a street at night|a landscape under the night sky|outside after dark, with lights",
        _NO_KEYWORD: f"{_GRAPHICS_PROMPTS}|a scene indoors|a dark room|a stage with lights|outer space|a sunset",
    },
    {
        "title card": "a title card with text|words on a plain background|an intertitle of a silent film"
        "|large letters on a blank screen|a list of credits on a black screen|a slide of text",
        _NO_KEYWORD: "a photo of people|actors in a film|a landscape|an object|a cartoon|a black screen"
        "|a video game|a person with a caption below|a dark photo|a computer screenshot",
    },
)
KEYWORD_PROMPTS = tuple(
    prompt for classifier in CLASSIFIERS for prompts in classifier.values() for prompt in prompts.split("|")
)
MIN_KEYWORD_PROBABILITY = 0.9  # Below this, errors became common on contact sheets of 1,187 frames from MSR-VTT.
EXTERIOR_ONLY_KEYWORDS = "day", "night"


@lru_cache(maxsize=2)
def get_prompt_embeddings(model: SiglipModel) -> dict[str, Floats]:
    """Return the text embedding of each of `KEYWORD_PROMPTS`, by prompt."""
    prompt_embeddings = model.load_text_embeddings(KEYWORD_PROMPTS, PRECOMPUTED_EMBEDDINGS_PATH)
    return dict(zip(KEYWORD_PROMPTS, prompt_embeddings, strict=True))


def compute_keyword_probabilities(model: SiglipModel, embeddings: Floats) -> dict[str, Floats]:
    """Return each keyword's probabilities, shape (n,), for the unit-length `embeddings` of shape (n, width)."""
    embedding_by_prompt = get_prompt_embeddings(model)
    probabilities_by_keyword: dict[str, Floats] = {}
    for classifier in CLASSIFIERS:
        class_cosines = []
        for prompts in classifier.values():
            prompt_embeddings = np.array([embedding_by_prompt[prompt] for prompt in prompts.split("|")])
            mean_prompt_cosines = embeddings @ normalise_rows(prompt_embeddings.mean(axis=0))
            best_prompt_cosines = (prompt_embeddings @ embeddings.T).max(axis=0)
            class_cosines.append(np.maximum(mean_prompt_cosines, best_prompt_cosines))
        logits = model.compute_logits(np.array(class_cosines))
        softmax_numerators = np.exp(logits - logits.max(axis=0))
        class_probabilities = softmax_numerators / softmax_numerators.sum(axis=0)
        for keyword, probabilities in zip(classifier, class_probabilities, strict=True):
            if keyword != _NO_KEYWORD:
                probabilities_by_keyword[keyword] = probabilities
    is_exterior = probabilities_by_keyword["exterior"] > 0.5
    for keyword in EXTERIOR_ONLY_KEYWORDS:
        probabilities_by_keyword[keyword] = probabilities_by_keyword[keyword] * is_exterior
    return probabilities_by_keyword


def assign_keywords(
    model: SiglipModel, embeddings: Floats, start_seconds: Array, end_seconds: Array, shot_start_indices: Array
) -> Iterator[RecognizedSegment]:
    """Yield one segment for each run of consecutive shots that have the same keyword.

    `start_seconds` and `end_seconds` give the interval that each embedding represents. `shot_start_indices` holds the
    index of each shot's first embedding.
    """
    shot_bounds = np.array([*shot_start_indices, len(embeddings)])
    durations = (end_seconds - start_seconds).clip(1e-3)
    for keyword, keyword_probabilities in compute_keyword_probabilities(model, embeddings).items():
        shot_probabilities = np.array(
            [np.average(keyword_probabilities[a:b], weights=durations[a:b]) for a, b in pairwise(shot_bounds)]
        )
        for first_shot, end_shot in find_true_runs(shot_probabilities >= MIN_KEYWORD_PROBABILITY):
            yield RecognizedSegment(
                start_seconds[shot_bounds[first_shot]],
                end_seconds[shot_bounds[end_shot] - 1],
                keyword,
                float(shot_probabilities[first_shot:end_shot].mean()),
            )
