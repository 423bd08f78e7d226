"""Generate transcripts, image embeddings and catalogue records that are distributed like real ones.

A transcript has 9,000 timed words an hour, in cues of 4 to 14. Three words in four follow the word-pair frequencies of
a real transcript, so that common words and phrases are as common as in speech. The others are drawn by Zipf's law from
150,000 generated words. Each embedding is a blend of real ones, with noise.
"""

import random
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise

import numpy as np

from mp7gen.descriptors.frame_embeddings import FrameEmbeddings, normalise_rows
from mp7gen.model import Creator, Cue, Description, Metadata, Span, Track, TrackKind
from mp7gen.model.baseline import record_cue_digests
from mp7gen.model.tracks import Word
from mp7gen.recognition.embeddings.embedding_pass import QUANTIZATION_SCALES
from mp7gen.recognition.embeddings.frame_selection import EMBEDDING_INTERVAL_SECONDS
from mp7gen.recognition.subjects.subject_track import build_subject_track
from mp7gen.recognition.subjects.thesaurus import load_general_thesaurus

WORD_MS = 400
MIN_CUE_WORDS, MAX_CUE_WORDS = 4, 14
RARE_WORD_COUNT = 150_000
CATALOGUE_WORDS = """harbour market school river factory parade station village football wedding election storm
bridge festival mountain hospital orchestra harvest strike airport circus island museum railway winter
summer night children""".split()  # noqa: SIM905
GENRES = "News", "Documentary", "Interview", "Home movie", "Drama", "Sport", "Advertisement"


class TranscriptGenerator:
    """Generates speech tracks from the word statistics of `real_text`."""

    def __init__(self, real_text: str) -> None:
        self._real_words, self._successors = real_text.split(), defaultdict(list)
        for word, next_word in pairwise([*self._real_words, self._real_words[0]]):
            self._successors[word].append(next_word)
        rng, stems = random.Random(0), sorted({word.lower() for word in self._real_words if word.isalpha()})
        stems = [stem for stem in stems if len(stem) > 4]
        self._rare_words = [
            rng.choice(stems)[: rng.randint(2, 5)] + rng.choice(stems)[-rng.randint(2, 5) :]
            for _ in range(RARE_WORD_COUNT)
        ]
        self._rare_words[::4] = [word.title() for word in self._rare_words[::4]]
        self._rare_words[2000:2002] = "Maguire", "McGuire"
        self._cumulative_weights = list(accumulate(1 / rank for rank in range(500, 500 + len(self._rare_words))))

    def generate_track(self, seconds: int, seed: int) -> Track:
        rng, word, cues, word_count = random.Random(seed), self._real_words[0], [], 0
        while word_count + MAX_CUE_WORDS <= seconds * 1000 // WORD_MS:
            texts = []
            for _ in range(rng.randint(MIN_CUE_WORDS, MAX_CUE_WORDS)):
                is_rare = rng.random() < 0.25
                word = word if is_rare else rng.choice(self._successors[word])
                texts += rng.choices(self._rare_words, cum_weights=self._cumulative_weights) if is_rare else [word]
            texts[-1] += rng.choice(("", "."))
            span = Span(Fraction(word_count * WORD_MS, 1000), Fraction((word_count + len(texts)) * WORD_MS, 1000))
            words = tuple(Word(text, offset * WORD_MS, (offset + 1) * WORD_MS) for offset, text in enumerate(texts))
            cues.append(Cue(f"speech.cue-{len(cues) + 1}", span, " ".join(texts), 0.9, words=words))
            word_count += len(texts)
        return record_cue_digests(Track("speech", TrackKind.SPEECH, tuple(cues), "en"))


class EmbeddingGenerator:
    """Generates pictures and subjects tracks from the embeddings of `real_tracks`, which one model must have made."""

    def __init__(self, real_tracks: list[Track]) -> None:
        self._template = real_tracks[0]
        codes = np.concatenate([FrameEmbeddings.from_bytes(track.vectors).codes for track in real_tracks])
        self._real_embeddings, self._dimension = normalise_rows(codes), codes.shape[1]
        self._noise = np.random.default_rng(0).normal(0, 0.25 / self._dimension**0.5, (5000, self._dimension))
        self._noise = self._noise.astype(np.float32)

    def generate_tracks(self, description: Description, rng: np.random.Generator) -> tuple[Track, Track]:
        """Make each shot a blend of two real embeddings plus the difference of two more. Its frames differ by less."""
        shot_edges = [*(float(shot.span.start) for shot in description.shots), float(description.span.end_exclusive)]
        counts = [max(round((end - start) / EMBEDDING_INTERVAL_SECONDS), 1) for start, end in pairwise(shot_edges)]
        edges_ms = np.interp(np.arange(sum(counts) + 1), np.cumsum([0, *counts]), shot_edges) * 1000
        a, b, c, d = self._real_embeddings[rng.integers(len(self._real_embeddings), size=(4, len(counts)))]
        shot_embeddings = b + rng.uniform(0.5, 1, (len(counts), 1)).astype(np.float32) * (a - b) + 0.3 * (c - d)
        noise = self._noise[rng.integers(len(self._noise), size=sum(counts))]
        embeddings = normalise_rows(shot_embeddings.repeat(counts, axis=0) + noise)
        codes = np.rint(embeddings * (QUANTIZATION_SCALES[1] * self._dimension**0.5)).clip(-127, 127).astype(np.int8)
        times = np.column_stack([edges_ms[:-1], (edges_ms[:-1] + edges_ms[1:]) / 2, edges_ms[1:]]).astype(np.int32)
        track = replace(self._template, cues=(), digests=(), vectors=FrameEmbeddings(times, codes).to_bytes())
        return track, build_subject_track(description, track, load_general_thesaurus())


def generate_metadata(seed: int) -> Metadata:
    rng = random.Random(seed)
    return Metadata(
        identifier=f"G/{seed}",
        title=" ".join(rng.sample(CATALOGUE_WORDS, 2)).capitalize(),
        summary=f"{' '.join(rng.choices(CATALOGUE_WORDS, k=3)).capitalize()}, filmed for the regional service.",
        date=f"{rng.randint(1920, 2019)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}",
        rights=rng.choice(("Public domain", "The archive", "Third party")),
        creators=(Creator(f"Unit {rng.randrange(40)}", "production company"),),
        genres=(rng.choice(GENRES),),
        keywords=tuple(rng.sample(CATALOGUE_WORDS, 3)),
        languages=("en",),
        fields=(("shelf", f"Vault {rng.randrange(200)}"),),
    )
