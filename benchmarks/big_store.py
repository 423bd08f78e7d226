"""Build the stores on which every scale benchmark runs, from real descriptions and generated ones, on all cores.

    python benchmarks/big_store.py ../shared/footage STORES --hours 10 100 1000 --recognise pictures

This makes STORES/10h and so on, and reuses files that already exist. Each has a copy of STORES/real, into which the
videos of the footage's `store.json` and the files of `--add` are ingested if it does not exist.

A generated video lasts 5 to 80 minutes, and its shots 3.6 s on average. Each shot copies its camera motion and activity
from a real one, and each keyframe's descriptors are a blend of two real keyframes', with noise. It also has a catalogue
record, a transcript, and picture and audio fingerprints. It has embeddings and subjects if STORES/real has embeddings.
The modules `generated_*.py` make these.
"""

import argparse
import hashlib
import json
import time
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from functools import cache
from importlib import import_module
from itertools import count, pairwise
from pathlib import Path

import numpy as np
from generated_audio import concatenate_peaks, generate_audio_fingerprint
from generated_fingerprints import generate_fingerprint
from generated_tracks import CATALOGUE_WORDS, EmbeddingGenerator, TranscriptGenerator, generate_metadata

import mp7gen
from mp7gen import model
from mp7gen.filesystem.atomic_write import write_atomically
from mp7gen.fingerprint.audio.peak_format import AudioFingerprint
from mp7gen.ingestion.ingest_jobs import prepare_document
from mp7gen.parallel.worker_pool import WorkerPool
from mp7gen.parallel.worker_process import Job
from mp7gen.recognition.subjects.subject_settings import find_embedding_track
from mp7gen.store import embedding_index, fingerprint_index
from mp7gen.store.catalog import Catalog

FRAME_RATE = 25
TRANSCRIPT_PATH = "transcribed/telephone-call-en.opus.truth.json"  # Relative to the footage directory.
GRADUAL_TRANSITION_KINDS = model.TransitionKind.DISSOLVE, model.TransitionKind.FADE, model.TransitionKind.WIPE


def make_frame_span(start_frame, end_frame):
    return model.Span(Fraction(int(start_frame), FRAME_RATE), Fraction(int(end_frame), FRAME_RATE))


def flatten_descriptors(keyframe):
    layout = keyframe.color_layout
    return [*keyframe.scalable_color.coefficients, *layout.y, *layout.cb, *layout.cr, *keyframe.edge_histogram]


class RealSamples:
    """The parts of the real descriptions, from which generated ones are sampled."""

    def __init__(self, directory):
        descriptions = [mp7gen.read(path) for path in sorted(Path(directory).glob("*.xml"))]
        self.descriptions = [description for description in descriptions if description.fingerprint]
        audio_fingerprints = [
            AudioFingerprint.from_bytes(description.audio_fingerprint)
            for description in descriptions
            if description.audio_fingerprint
        ]
        self.audio_peaks = concatenate_peaks(audio_fingerprints) if audio_fingerprints else None
        embedding_tracks = [track for item in descriptions if (track := find_embedding_track(item.tracks))]
        self.embedding_generator = EmbeddingGenerator(embedding_tracks) if embedding_tracks else None
        self.shots = [shot for description in self.descriptions for shot in description.shots]
        self.keyframes = [keyframe for shot in self.shots for keyframe in shot.keyframes]
        self.descriptor_rows = np.array([flatten_descriptors(keyframe) for keyframe in self.keyframes])
        self.histograms = np.array([np.frombuffer(keyframe.histograms, "<u2") for keyframe in self.keyframes])

    def generate_descriptors(self, rng, keyframe_count):
        """Yield `keyframe_count` sets of descriptors, as the `Keyframe` fields that follow id and span."""
        first, second = rng.integers(len(self.keyframes), size=(2, keyframe_count))
        blend_weight = rng.uniform(0.5, 1, (keyframe_count, 1))
        noise = (
            rng.normal(size=(keyframe_count, self.descriptor_rows.shape[1])) * self.descriptor_rows.std(axis=0) * 0.4
        )
        rows = blend_weight * self.descriptor_rows[first] + (1 - blend_weight) * self.descriptor_rows[second] + noise
        rows = (
            rows.round().clip(self.descriptor_rows.min(axis=0), self.descriptor_rows.max(axis=0)).astype(int).tolist()
        )
        histograms = (
            (blend_weight * self.histograms[first] + (1 - blend_weight) * self.histograms[second]).round().astype("<u2")
        )
        layout = self.keyframes[0].color_layout
        column_edges = np.cumsum(
            [0, len(self.keyframes[0].scalable_color.coefficients), *map(len, (layout.y, layout.cb, layout.cr)), 80]
        )
        for row, histogram, keyframe_index in zip(rows, histograms, first, strict=True):
            colour, y, cb, cr, edges = (tuple(row[start:end]) for start, end in pairwise(column_edges))
            dominant = self.keyframes[keyframe_index].dominant_color
            yield model.ScalableColor(colour), model.ColorLayout(y, cb, cr), edges, dominant, histogram.tobytes()


load_real_samples = cache(RealSamples)


@cache
def load_transcript_generator(footage):
    return TranscriptGenerator(json.loads((footage / TRANSCRIPT_PATH).read_bytes())["text"])


def generate_shot(rng, shot_id, start_frame, end_frame, real_shot, descriptors):
    micro_segments = real_shot.micro_segments[: max(1, (end_frame - start_frame) // 12)]
    edges = [
        start_frame + (end_frame - start_frame) * index // len(micro_segments)
        for index in range(len(micro_segments) + 1)
    ]
    micro_segments = tuple(
        model.MicroSegment(
            f"{shot_id}.micro-{index + 1}", make_frame_span(*edges[index : index + 2]), micro_segment.moves
        )
        for index, micro_segment in enumerate(micro_segments)
    )
    keyframes = tuple(
        model.Keyframe(f"{shot_id}.key-{index + 1}", make_frame_span(frame, frame + 1), *next(descriptors))
        for index, frame in enumerate(
            np.linspace(start_frame, end_frame, min(len(real_shot.keyframes), 3), endpoint=False, dtype=int)
        )
    )
    annotations = (" ".join(rng.choice(CATALOGUE_WORDS, 3)),) if rng.random() < 0.02 else ()
    colour = keyframes[0].scalable_color
    return model.Shot(
        shot_id,
        make_frame_span(start_frame, end_frame),
        1.0,
        colour,
        real_shot.activity,
        micro_segments,
        keyframes,
        None,
        annotations,
    )


def generate_description(name, real_store, seed, seconds):
    """Generate the description of a video of `seconds`, with a record and a picture fingerprint but no tracks."""
    real_samples, rng = load_real_samples(real_store), np.random.default_rng(seed)
    frame_count = seconds * FRAME_RATE
    cuts = np.cumsum(np.maximum(12, rng.lognormal(np.log(65), 0.8, frame_count // 12)).astype(int))
    cuts = [0, *cuts[cuts <= frame_count - 12].tolist(), frame_count]
    descriptors = real_samples.generate_descriptors(rng, 3 * len(cuts))
    shots = [
        generate_shot(
            rng, f"shot-{number}", first, end, real_samples.shots[rng.integers(len(real_samples.shots))], descriptors
        )
        for number, (first, end) in enumerate(pairwise(cuts), 1)
    ]
    scene_starts = [0, *(np.flatnonzero(rng.random(len(shots) - 1) < 0.1) + 1), len(shots)]
    scenes = tuple(
        model.Group(f"scene-{number}", make_frame_span(cuts[first], cuts[end]), tuple(shots[first:end]))
        for number, (first, end) in enumerate(pairwise(scene_starts), 1)
    )
    transitions = tuple(
        model.Transition(
            f"transition-{number}",
            make_frame_span(cut - 5, cut + 5),
            GRADUAL_TRANSITION_KINDS[rng.choice(3, p=[0.7, 0.25, 0.05])],
        )
        for number, cut in enumerate((cut for cut in cuts[1:-1] if rng.random() < 0.08), 1)
    )
    template = real_samples.descriptions[0]
    media = model.Media(f"../films/{name}", hashlib.sha256(name.encode()).hexdigest(), seconds * 500_000 + seed)
    return replace(
        template,
        baseline=None,
        media=replace(media, width=720, height=576, frame_rate=Fraction(FRAME_RATE), start_timecode="10:00:00:00"),
        span=make_frame_span(0, frame_count),
        scenes=scenes,
        transitions=transitions,
        stretches=(model.Stretch("stretch-1", shots[-1].span, model.StretchKind.BLACK),),
        index=tuple(model.Cluster(f"cluster-{number}", (shot.id,)) for number, shot in enumerate(shots, 1)),
        metadata=generate_metadata(seed),
        fingerprint=generate_fingerprint([item.fingerprint for item in real_samples.descriptions], seconds, seed),
        tracks=(),
        audio_fingerprint=None,
        originals=(),
    )


def write_description(path, footage, real_store, seed, seconds, progress):
    """Write a generated description with all its tracks, and return its catalog record. `progress` is unused."""
    real_samples = load_real_samples(real_store)
    description = generate_description(Path(path).stem, real_store, seed, seconds)
    tracks = [load_transcript_generator(footage).generate_track(seconds, seed)]
    if real_samples.embedding_generator:
        tracks += real_samples.embedding_generator.generate_tracks(description, np.random.default_rng(seed))
    description = replace(description, tracks=tuple(tracks))
    if real_samples.audio_peaks:
        description = replace(
            description,
            media=replace(description.media, has_audio=True),
            audio_fingerprint=generate_audio_fingerprint(real_samples.audio_peaks, seconds, seed),
        )
    document = prepare_document(description)
    write_atomically(path, document.xml)
    return document.record


@contextmanager
def print_duration(label):
    start_seconds = time.perf_counter()
    yield
    print(f"{label}: {time.perf_counter() - start_seconds:.1f} s", flush=True)


def list_missing_jobs(footage: Path, real_store: Path, store: Path, hours: float) -> list[Job]:
    """Return a job for each generated description that `store` lacks, the longest first."""
    with Catalog(real_store) as catalog:
        remaining_seconds = round(hours * 3600 - sum(row.span.duration for row in catalog.get_rows()))
    # A worker cannot import the function from __main__.
    jobs, job_function = [], import_module("big_store").write_description
    for seed in count():
        if remaining_seconds < 10:
            break
        seconds = min(remaining_seconds, int(np.random.default_rng(seed).integers(300, 4800)))
        remaining_seconds -= seconds
        path = store / f"generated-{seed:05}.mxf.xml"
        if not path.exists():
            jobs.append(Job(job_function, str(path), (footage, real_store, seed, seconds), timeout_seconds=3600))
    return sorted(jobs, key=lambda job: -job.arguments[-1])


def build_store(footage: Path, real_store: Path, hours: float, pool: WorkerPool) -> None:
    """Update the files, the catalog and the indexes of the store of `hours` hours, beside `real_store`."""
    store = real_store.with_name(f"{hours:g}h")
    store.mkdir(exist_ok=True)
    for path in real_store.glob("*.xml"):  # The stores are sibling directories, so relative URIs stay valid.
        if not (store / path.name).exists() or (store / path.name).read_bytes() != path.read_bytes():
            write_atomically(store / path.name, path.read_bytes())
    with Catalog(store) as catalog:
        with print_duration(f"{store.name}: descriptions and catalog"):
            for job, record in pool.run_jobs(list_missing_jobs(footage, real_store, store, hours)):
                if isinstance(record, Exception):
                    raise record
                with catalog.write_transaction():
                    catalog.put_record(Path(job.path).name, record)
            catalog.refresh_tables()
        with print_duration(f"{store.name}: fingerprint indexes"):
            fingerprint_index.update_indexes(catalog)
        with print_duration(f"{store.name}: embedding index"):
            embedding_index.update_indexes(catalog)
        xml_gigabytes = sum(path.stat().st_size for path in store.glob("*.xml")) / 1e9
        cache_gigabytes = sum(path.stat().st_size for path in catalog.cache_directory.rglob("*")) / 1e9
        print(
            f"{store.name}: {len(catalog.get_description_ids())} descriptions, {xml_gigabytes:.2f} GB of XML, "
            f"{cache_gigabytes:.2f} GB of catalog and indexes",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("footage", type=Path)
    parser.add_argument("stores", type=Path)
    parser.add_argument("--hours", type=float, nargs="+", default=[10, 100, 1000])
    parser.add_argument("--recognise", default=(), metavar="PASS", help="a recognition pass for the real videos")
    parser.add_argument("--add", type=Path, nargs="+", default=[], help="more files to ingest into STORES/real")
    options = parser.parse_args()
    real_store = options.stores / "real"
    if not real_store.exists():
        names = json.loads((options.footage / "store.json").read_text())
        videos = [options.footage / "edited" / name for name in names]
        mp7gen.ingest([*videos, *options.add], real_store, recognise=options.recognise)
    with WorkerPool() as pool:
        for hours in options.hours:
            build_store(options.footage, real_store, hours, pool)


if __name__ == "__main__":
    main()
