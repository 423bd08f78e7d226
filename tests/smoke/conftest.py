"""Fixtures that run the scripts of benchmarks/ and training/ on small inputs, made from the samples."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests import synthetic_video
from tests.conftest import PROJECT_ROOT

# Sets constants before calling `main`. `patch` raises if a constant does not exist.
RUNNER_SCRIPT = """
import ast, importlib, sys
from unittest.mock import patch
directory, module_name, constants, *sys.argv[1:] = sys.argv[1:]
sys.path.insert(0, directory)
module = importlib.import_module(module_name)
for name, value in ast.literal_eval(constants).items():
    patch(name if "." in name else f"{module_name}.{name}", value).start()
module.main()
"""
# The scripts open these files by name. Each is a copy of a sample.
SAMPLES_BY_FOOTAGE_PATH = {
    "captioned/clip.mp4": "clip.mp4",
    "copies/chair-orig-22-sd-bar.mp4": "clip.mp4",
    "copies/pattern-hd-no-bar.mp4": "clip.mp4",
    "copies/sintel-trailer-small.mp4": "clip.mp4",
    "edited/football-broadcast.mp4": "specimens.mp4",
    "edited/sintel-trailer.mp4": "tour.mp4",
    "films/agent-327.mp4": "bulletin.mp4",
    "jump-cuts/clip.mp4": "clip.mp4",
    "talk/television-interview.mp4": "clip.mp4",
}


@pytest.fixture(scope="session")
def run_script(tmp_path_factory):
    """A function that runs a script's `main` in a subprocess, and returns its standard output.

    `constants` replaces module constants, to reduce the work. A name without a dot belongs to the script itself.
    """
    # PySceneDetect is not installed, so a stand-in only creates the directory that follows `-o`.
    stub_path = tmp_path_factory.mktemp("bin") / "scenedetect"
    stub_path.write_text('#!/bin/sh\nwhile [ $# -gt 1 ]; do [ "$1" = -o ] && mkdir -p "$2"; shift; done\nexit 0\n')
    stub_path.chmod(0o755)
    search_path = os.pathsep.join([str(stub_path.parent), str(Path(sys.executable).parent), os.environ["PATH"]])

    def run_main(script, *arguments, constants=None):
        path = PROJECT_ROOT / script
        is_package = path.parent.name == "training"
        import_location = (PROJECT_ROOT, f"training.{path.stem}") if is_package else (path.parent, path.stem)
        command = [sys.executable, "-c", RUNNER_SCRIPT, *import_location, repr(constants or {}), *map(str, arguments)]
        result = subprocess.run(command, env=os.environ | {"PATH": search_path}, capture_output=True, encoding="utf-8")
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run_main


@pytest.fixture(scope="session")
def small_footage(tmp_path_factory, samples_directory):
    """A directory with the layout of ../shared/footage. Only the labels in `edited` are correct."""
    directory = tmp_path_factory.mktemp("footage")
    for footage_path, sample_name in SAMPLES_BY_FOOTAGE_PATH.items():
        (path := directory / footage_path).parent.mkdir(exist_ok=True)
        shutil.copy(samples_directory / sample_name, path)
        ground_truth_path = Path(f"{path}.truth.json")
        if path.parent.name == "edited":
            shutil.copy(samples_directory / f"{sample_name}.truth.json", ground_truth_path)
        else:
            transitions = [{"kind": "cut", "seconds": [2, 2]}]
            ground_truth_path.write_text(json.dumps({"fps": 25, "transitions": transitions, "scene_starts": [0, 2]}))
    (directory / "store.json").write_text(json.dumps(["football-broadcast.mp4", "sintel-trailer.mp4"]))
    (directory / "transcribed").mkdir()
    transcript = {"text": "Mary said that the revenue of the quarter"}
    (directory / "transcribed/telephone-call-en.opus.truth.json").write_text(json.dumps(transcript))
    (directory / "single").mkdir()
    for seed in range(2):
        synthetic_video.write_video(directory / f"single/{seed}.mp4", synthetic_video.make_shot_frames(seed, 60))
    return directory
