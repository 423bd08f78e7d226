"""Accuracy floors on real footage, scored with the measures of benchmarks/yardstick.

Each floor is just under the measured score. Raise it when the score improves. Most of this footage was used for
training or tuning, so the scores show regressions and do not estimate accuracy on other footage.
"""

import json
import os
import sys
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from lxml import etree

import mp7gen
from mp7gen.analysis.features.frame_features import extract_features
from mp7gen.analysis.transitions.boundary_detection import detect_boundaries
from mp7gen.common.frames import FrameBatch
from mp7gen.video.video_reader import VideoReader
from tests.conftest import PROJECT_ROOT

STORED_COPIES = (
    "big-buck-bunny-full.mp4",
    "chair-orig-22-sd-bar.mp4",
    "pattern-hd-no-bar.mp4",
    "sintel-trailer-small.mp4",
)
# A source of None means that the footage is not stored.
SOURCES_BY_QUERY = {
    "copies/big-buck-bunny-opening.webm": "big-buck-bunny-full.mp4",
    "copies/chair-22-sd-sepia-bar.mp4": "chair-orig-22-sd-bar.mp4",
    "copies/chair-22-with-large-logo-bar.mp4": "chair-orig-22-sd-bar.mp4",
    "copies/pattern-sd-with-large-logo-bar.mp4": "pattern-hd-no-bar.mp4",
    "edited/sintel-trailer.mp4": "sintel-trailer-small.mp4",
    "single/glide-beach.mp4": None,
    "single/group-indoors.mp4": None,
    "single/shaky-kitchen.mp4": None,
}
# Found by aligning the decoded frames. The other queries start where their sources start.
START_SECONDS_BY_QUERY = {"copies/big-buck-bunny-opening.webm": 4.4}


@pytest.fixture
def footage_directory(shared_directory):
    return shared_directory / "footage"


@pytest.fixture
def scorers(monkeypatch):
    """The module benchmarks/yardstick/score.py, changed to describe each video once and in this process."""
    monkeypatch.syspath_prepend(PROJECT_ROOT / "benchmarks" / "yardstick")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)  # `score_matching` runs `mp7gen`.
    module = import_module("score")
    describe_to_xml = cache(lambda video: etree.fromstring(mp7gen.to_xml(mp7gen.describe(video))))
    monkeypatch.setattr(module, "run_describe", describe_to_xml)
    return module


def assert_at_least(metrics, **floors):
    metrics_below_floor = {name: metrics[name] for name, floor in floors.items() if metrics[name] < floor}
    assert not metrics_below_floor, f"floors: {floors}"


def test_shots_in_edited_clips(scorers, footage_directory):
    assert_at_least(
        scorers.score_shots(footage_directory / "edited", "mp7gen"),
        f1=0.982,
        precision=0.975,
        cut_recall=0.99,
        gradual_recall=0.96,
        cuts_frame_exact=0.98,
        gradual_kind_and_extent=0.83,
        gradual_precision=0.97,
    )


def test_jump_cuts(scorers, footage_directory):
    assert_at_least(scorers.score_shots(footage_directory / "jump-cuts", "mp7gen"), f1=0.98, cuts_frame_exact=0.97)


@pytest.mark.posix  # Windows needs administrator rights for symbolic links.
def test_shots_and_scenes_in_a_film(scorers, footage_directory, tmp_path):
    for path in (footage_directory / "films").glob("big-buck-bunny.*"):
        (tmp_path / path.name).symlink_to(path)
    assert_at_least(scorers.score_shots(tmp_path, "mp7gen"), f1=0.99, cuts_frame_exact=0.99)
    assert_at_least(scorers.score_scenes(tmp_path, "mp7gen"), coverage_f=0.82, mean_iou=0.75)


def test_scenes_in_two_more_films(scorers, footage_directory):
    assert_at_least(scorers.score_scenes(footage_directory / "scenes", "mp7gen"), coverage_f=0.82, mean_iou=0.70)


def test_camera_motion_in_single_shots(scorers, footage_directory):
    assert_at_least(scorers.score_camera_motion(footage_directory / "single", "mp7gen"), real_clips_right=0.88)


def test_match_on_real_copies(scorers, footage_directory, tmp_path):
    queries = [
        {"query": str(footage_directory / name), "video": source, "start": START_SECONDS_BY_QUERY.get(name, 0)}
        | {"speed": 1, "alteration": name, "seconds": "any"}  # The last two only group the printed results.
        for name, source in SOURCES_BY_QUERY.items()
    ]
    stored_paths = [str(footage_directory / "copies" / name) for name in STORED_COPIES]
    (tmp_path / "truth.json").write_text(json.dumps({"store": stored_paths, "queries": queries}))
    metrics = scorers.score_matching(tmp_path, "mp7gen")
    assert (metrics["found"], metrics["placed"], metrics["false"]) == (1, 1, 0)


def test_search_finds_an_unbroken_pan_by_its_duration(footage_directory, store):
    mp7gen.ingest(footage_directory / "single/pan-right-pickup.mp4", store)  # The pan lasts 4.8 s.
    assert len(mp7gen.search(store, motion="pan-right", min_duration=3)) == 1


def test_a_hand_held_shot_held_at_three_images_per_second_is_one_shot(footage_directory):
    with VideoReader(footage_directory / "single/shaky-kitchen.mp4") as video:
        frames = FrameBatch.concatenate_batches(list(video.decode_batches()))
    source_rows = np.searchsorted(frames.seconds, np.floor(frames.seconds * 3) / 3)
    held_frames = replace(frames[source_rows], frame_indices=frames.frame_indices, seconds=frames.seconds)
    windows = detect_boundaries(extract_features([held_frames], float(video.aspect)))
    assert [boundaries for _, boundaries in windows] == [[]]


def test_audio_classes_of_held_out_excerpts(footage_directory, monkeypatch):
    monkeypatch.syspath_prepend(PROJECT_ROOT / "benchmarks")
    benchmark = import_module("audio_classes")
    monkeypatch.setattr(benchmark, "PROGRAMME_COUNT", 4)
    monkeypatch.setattr(benchmark, "HELD_OUT_PATTERN", "*[35].opus")
    scores = benchmark.score_programmes(footage_directory, ["voice-over"])["voice-over"]
    assert_at_least(scores, speech=0.96, music=0.94, silence=0.99, tone=0.99)
