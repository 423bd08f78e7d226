"""Choose the terms of a thesaurus that a shot's image embeddings support.

A term competes with the general vocabulary, and not with its own thesaurus, so a short thesaurus gives few keywords,
and not wrong ones. The constants were chosen on one frame from each of 200 clips of MSR-VTT and 22 other clips, and on
220 shots of edited footage, with model-labelled verdicts.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from mp7gen.common.arrays import Floats
from mp7gen.descriptors.frame_embeddings import normalise_rows
from mp7gen.recognition.subjects.broad_classes import (
    ANIMATION_LABEL,
    BROAD_CLASS_PROMPTS,
    PERSON_LABEL,
    TEXT_LABEL,
    compute_class_probabilities,
)
from mp7gen.recognition.subjects.shot_embeddings import ShotEmbeddings, compute_context_offsets
from mp7gen.recognition.subjects.term_embeddings import load_prompt_embeddings
from mp7gen.recognition.subjects.thesaurus import Term, Thesaurus, load_general_thesaurus

MAX_SUBJECTS_PER_SHOT = 5
_DAMPING_VARIANCE = 0.0005  # Directions in which the general vocabulary varies more than this are attenuated.
_MIN_SCORE = 0.205
_MIN_BROADER_SCORE = 0.12  # for the broader term of a term that was chosen
_MAX_SCORE_DEFICIT = 0.045  # below the best term of the general vocabulary
_POOLED_TERM_COUNT = 3  # A broader term is pooled with this many of its best narrower terms,
_POOLING_SCALE = 50  # by a log-sum-exp at this scale,
_MAX_POOLING_GAIN = 0.03  # which raises its score by at most this much.
_SINGLE_FRAME_PENALTY = 0.045  # A term that only one frame of a shot supports needs this much more.
_CONFIDENCE_SLOPE, _CONFIDENCE_INTERCEPT = 39.5, -6.6  # a logistic regression of the verdicts on the score
_LOGIT_SCALE = 117  # that of the default model
_MIN_CLASS_PROBABILITY, _MIN_FORM_PROBABILITY = 0.6, 0.8
_MIN_PERSON_PROBABILITY = 0.3  # The classes share one softmax, and a person is often beside something else.
_FORM_LABELS = ANIMATION_LABEL, TEXT_LABEL  # As specific terms they would outscore a shot's content.
_MIN_PROBABILITY_BY_LABEL = {PERSON_LABEL: _MIN_PERSON_PROBABILITY} | dict.fromkeys(_FORM_LABELS, _MIN_FORM_PROBABILITY)
_MAX_CONFIDENCE = 0.99
_CLASS_LABEL_BY_SYNONYM = {"people": PERSON_LABEL, "human": PERSON_LABEL, "animated film": ANIMATION_LABEL}


def list_general_prompts() -> tuple[str, ...]:
    """Return the prompts that are needed with every thesaurus."""
    return *load_general_thesaurus().prompts, *BROAD_CLASS_PROMPTS


def _get_class_label(term: Term) -> str:
    """Return the label that `term` would have as a broad class: in the singular, and without its sense."""
    singular = re.sub(r"s?( \(.*)?$", "", term.description.casefold(), count=1)
    return _CLASS_LABEL_BY_SYNONYM.get(singular, singular)


def _iter_plurals(noun: str) -> Iterator[str]:
    """Yield the spellings that the regular English plural of `noun` can have."""
    yield f"{noun}es" if noun.endswith(("s", "x", "ch", "sh")) else re.sub("(?<=[^aeiou])y$", "ie", noun) + "s"
    if noun.endswith(("o", "f", "fe")):
        yield re.sub("fe?$", "v", noun) + "es"


def _list_prompts(thesaurus: Thesaurus) -> list[str]:
    """Return each term's prompt. A thesaurus's "Horses" gets that of the general "horse", which would outscore it."""
    prompt_by_description = {term.description.casefold(): term.prompt for term in load_general_thesaurus().terms}
    for description, prompt in list(prompt_by_description.items()):
        for plural in _iter_plurals(description):
            prompt_by_description.setdefault(plural, prompt)
    return [prompt_by_description.get(term.description.casefold(), term.prompt) for term in thesaurus.terms]


class SubjectSelector:
    """Scores the terms of `thesaurus` against the embeddings of one model."""

    def __init__(self, thesaurus: Thesaurus, model_name: str, weights_digest: str) -> None:
        general = load_general_thesaurus()
        embeddings = load_prompt_embeddings(list_general_prompts(), model_name, weights_digest)
        general_embeddings, self._class_embeddings = np.split(embeddings, [len(general.prompts)])
        self.dimension = embeddings.shape[1]
        # Some prompts are close to every image. Centring and partial whitening remove most of that bias.
        mean = general_embeddings.mean(axis=0)
        centred = general_embeddings - mean
        variances, directions = np.linalg.eigh(centred.T @ centred / len(centred))
        gains = (1 + variances.clip(0) / _DAMPING_VARIANCE) ** -0.25
        whitening = (directions * gains) @ directions.T
        self._general_queries, self._rival_start = normalise_rows(centred @ whitening), len(general.terms)
        self._terms = thesaurus.terms
        term_embeddings = load_prompt_embeddings(_list_prompts(thesaurus), model_name, weights_digest)
        self._term_queries = normalise_rows((term_embeddings - mean) @ whitening)
        for terms, queries in ((general.terms, self._general_queries), (self._terms, self._term_queries)):
            queries[[index for index, term in enumerate(terms) if _get_class_label(term) in _FORM_LABELS]] = 0
        index_by_label = {term.label.casefold(): index for index, term in enumerate(self._terms)}
        self._broader_indices = [index_by_label.get((term.broader_label or "").casefold()) for term in self._terms]
        self._narrower_indices: defaultdict[int, list[int]] = defaultdict(list)
        for index, broader_index in enumerate(self._broader_indices):
            if broader_index is not None and broader_index != index:
                self._narrower_indices[broader_index].append(index)
        self._term_by_class_label = {_get_class_label(term): term for term in reversed(self._terms)}

    def select_terms(self, shots: Sequence[ShotEmbeddings]) -> list[list[tuple[Term, float]]]:
        """Return the terms of each of one video's `shots` with their confidences, the specific ones first."""
        offsets = compute_context_offsets(shots)
        return [
            self._select_shot_terms(shot.embeddings, shot.weights, offset)
            for shot, offset in zip(shots, offsets, strict=True)
        ]

    def _select_shot_terms(self, embeddings: Floats, weights: Floats, offset: Floats) -> list[tuple[Term, float]]:
        class_probabilities = compute_class_probabilities(embeddings @ self._class_embeddings.T * _LOGIT_SCALE)
        probability_by_label = {label: float(weights @ values) for label, values in class_probabilities.items()}
        # The model reads, so it would give a title card the subjects that its words name.
        is_image = class_probabilities[TEXT_LABEL] < _MIN_FORM_PROBABILITY
        confidence_by_term: dict[Term, float] = {}
        if probability_by_label[TEXT_LABEL] >= _MIN_FORM_PROBABILITY or not is_image.any():
            probability_by_label = {TEXT_LABEL: probability_by_label[TEXT_LABEL]}
        else:
            image_weights = weights[is_image] / weights[is_image].sum()
            confidence_by_term = self._select_specific_terms(embeddings[is_image] + offset, image_weights)
        for label, probability in probability_by_label.items():
            min_probability = _MIN_PROBABILITY_BY_LABEL.get(label, _MIN_CLASS_PROBABILITY)
            if probability >= min_probability and (term := self._term_by_class_label.get(label)):
                confidence_by_term.setdefault(term, probability)
        selected = list(confidence_by_term.items())[:MAX_SUBJECTS_PER_SHOT]
        return [(term, round(min(confidence, _MAX_CONFIDENCE), 2)) for term, confidence in selected]

    def _select_specific_terms(self, embeddings: Floats, weights: Floats) -> dict[Term, float]:
        unpooled_scores = _compute_shot_scores(embeddings @ self._term_queries.T, weights)
        scores = self._pool_scores(unpooled_scores)
        general_scores = _compute_shot_scores(embeddings @ self._general_queries.T, weights)
        best_rival_score = general_scores[self._rival_start :].max()
        min_score = max(_MIN_SCORE, best_rival_score, general_scores.max() - _MAX_SCORE_DEFICIT)
        confidence_by_term: dict[Term, float] = {}
        confidence_by_broader_term: dict[Term, float] = {}
        used_broader_labels = set()
        for index in sorted(np.flatnonzero(scores >= min_score), key=lambda index: -unpooled_scores[index]):
            term = self._terms[index]
            if term.broader_label in used_broader_labels:  # Sibling terms are easily confused, so only the best counts.
                continue
            confidence = 1 / (1 + float(np.exp(-_CONFIDENCE_SLOPE * scores[index] - _CONFIDENCE_INTERCEPT)))
            confidence_by_term[term] = confidence
            if term.broader_label:
                used_broader_labels.add(term.broader_label)
                broader_index = self._broader_indices[index]
                if broader_index is not None and unpooled_scores[broader_index] >= _MIN_BROADER_SCORE:
                    confidence_by_broader_term[self._terms[broader_index]] = confidence
        for term, confidence in confidence_by_broader_term.items():
            confidence_by_term.setdefault(term, confidence)
        return confidence_by_term

    def _pool_scores(self, scores: Floats) -> Floats:
        """Return `scores` with each broader term's raised by its narrower terms, which may divide the evidence."""
        pooled_scores = scores.copy()
        for index, narrower_indices in self._narrower_indices.items():
            if scores[index] >= _MIN_SCORE - _MAX_POOLING_GAIN:
                related_scores = np.append(np.sort(scores[narrower_indices])[-_POOLED_TERM_COUNT:], scores[index])
                pooled_score = np.logaddexp.reduce(related_scores * _POOLING_SCALE) / _POOLING_SCALE
                pooled_scores[index] = min(pooled_score, scores[index] + _MAX_POOLING_GAIN)
        return pooled_scores


def _compute_shot_scores(frame_scores: Floats, weights: Floats) -> Floats:
    """Reduce `frame_scores`, shape (frame count, term count), to one score for each term."""
    mean_scores = weights @ frame_scores
    return np.asarray(np.maximum(mean_scores, frame_scores.max(axis=0) - _SINGLE_FRAME_PENALTY), np.float32)


load_selector = lru_cache(maxsize=2)(SubjectSelector)
