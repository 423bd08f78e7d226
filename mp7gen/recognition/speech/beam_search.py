"""Find the most probable tokens with a beam search whose width adapts to the model's uncertainty.

The beam keeps only hypotheses that are close to the best, so clear speech is decoded at nearly the cost of a greedy
search.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mp7gen.common.arrays import Floats
from mp7gen.recognition.speech.token_rules import TokenRules
from mp7gen.recognition.speech.vocabulary import FIRST_TOKEN_BONUS, TermNode, advance_term
from mp7gen.recognition.speech.whisper import EncodedAudio, WhisperModel

MAX_BEAM_WIDTH = 4
MAX_SCORE_GAP = 2.5  # in nats, below the best hypothesis
RECOMBINATION_LENGTH = 3  # Of the hypotheses that end in this many equal tokens, only the best is kept.


class Hypothesis(NamedTuple):
    """A sequence of text and timestamp tokens. Once it is finished, the last one is the end token."""

    score: float
    term_node: TermNode
    tokens: tuple[int, ...] = ()
    log_probabilities: tuple[float, ...] = ()
    alignment_weights: tuple[Floats, ...] = ()  # for each token: (alignment head, audio token)


def _extend_hypothesis(
    hypothesis: Hypothesis, log_probabilities: Floats, weights: Floats, terms: TermNode
) -> Iterator[Hypothesis]:
    """Yield `hypothesis` extended by each token that may stay in the beam."""
    best = log_probabilities.max()
    tokens = np.flatnonzero(log_probabilities >= best - MAX_SCORE_GAP)
    candidates = set(tokens[np.argsort(-log_probabilities[tokens])[:MAX_BEAM_WIDTH]].tolist())
    term_tokens = np.flatnonzero(log_probabilities >= best - MAX_SCORE_GAP - FIRST_TOKEN_BONUS).tolist()
    for token in sorted(candidates.union(terms.children.keys() & term_tokens, hypothesis.term_node.children)):
        term_node, bonus = advance_term(terms, hypothesis.term_node, token)
        log_probability = float(log_probabilities[token])
        if token in candidates or log_probability + bonus >= best - MAX_SCORE_GAP:
            yield Hypothesis(
                hypothesis.score + log_probability + bonus,
                term_node,
                (*hypothesis.tokens, token),
                (*hypothesis.log_probabilities, log_probability),
                (*hypothesis.alignment_weights, weights),
            )


def _get_settled_score(hypothesis: Hypothesis) -> float:
    """Return the score without the bonus of an incomplete term."""
    return hypothesis.score - (0.0 if hypothesis.term_node.is_complete else hypothesis.term_node.bonus)


def _prune_candidates(candidates: list[tuple[int, Hypothesis]]) -> list[tuple[int, Hypothesis]]:
    """Return the best of `candidates`, which are pairs of a parent's index in the beam and a hypothesis."""
    settled_best = max(candidates, key=lambda candidate: _get_settled_score(candidate[1]))
    min_score = _get_settled_score(settled_best[1]) - MAX_SCORE_GAP
    kept = {settled_best[1].tokens[-RECOMBINATION_LENGTH:]: settled_best}
    for candidate in sorted(candidates, key=lambda candidate: -candidate[1].score):
        if len(kept) < MAX_BEAM_WIDTH and candidate[1].score >= min_score:
            kept.setdefault(candidate[1].tokens[-RECOMBINATION_LENGTH:], candidate)
    return list(kept.values())


def search_tokens(
    model: WhisperModel, audio: EncodedAudio, language: str, terms: TermNode, max_length: int
) -> Hypothesis:
    """Return the finished hypothesis with the best mean score. It has at most `max_length` tokens before its end."""
    end_token, audio_bias = model.tokens.end, audio.attention_bias
    rules = TokenRules(end_token, model.tokens.first_timestamp, audio.audio_step_count)
    output = model.run_decoder(audio, audio_bias, np.array([model.tokens.build_prompt(language)]))
    beam = [Hypothesis(0.0, terms)]
    finished: list[Hypothesis] = []
    while True:
        log_probabilities = output.log_probabilities
        log_probabilities[:, model.tokens.suppressed] = -np.inf
        for index, hypothesis in enumerate(beam):
            row = log_probabilities[index]
            rules.restrict_tokens(hypothesis.tokens, row)
            if len(hypothesis.tokens) == max_length:
                row[:], row[end_token] = -np.inf, 0
        candidates = [
            (index, extension)
            for index, hypothesis in enumerate(beam)
            for extension in _extend_hypothesis(
                hypothesis, log_probabilities[index], output.alignment_weights[index], terms
            )
        ]
        candidates = _prune_candidates(candidates)
        finished += [hypothesis for _, hypothesis in candidates if hypothesis.tokens[-1] == end_token]
        has_best_finished = candidates[0][1].tokens[-1] == end_token
        candidates = [(index, hypothesis) for index, hypothesis in candidates if hypothesis.tokens[-1] != end_token]
        if has_best_finished or not candidates:
            return max(finished, key=lambda hypothesis: hypothesis.score / len(hypothesis.tokens))
        parents, caches = [index for index, _ in candidates], output.caches
        if parents != list(range(len(beam))):
            caches = [cache[parents] for cache in caches]
        beam = [hypothesis for _, hypothesis in candidates]
        output = model.run_decoder(audio, audio_bias, np.array([hypothesis.tokens[-1:] for hypothesis in beam]), caches)
