"""Run the scripts that measure core scaling, model placement and memory."""

import shutil

import pytest


@pytest.mark.linux
@pytest.mark.slow
def test_core_scaling(run_script, samples_directory, tmp_path):
    video_path = shutil.copy(samples_directory / "clip.mp4", tmp_path)
    arguments = video_path, "--ingest", tmp_path, "--cores", 1, 1, "--concurrent"
    output = run_script("benchmarks/core_scaling.py", *arguments, constants={"PEER_COMMAND": ("true",)})
    assert output.count("| clip.mp4 | 1 |") == output.count(f"| {tmp_path.name} | 1 |") == 2
    assert output.count("| yes |") == 4


@pytest.mark.models
def test_model_placement(run_script, samples_directory, tmp_path):
    arguments = samples_directory / "clip.mp4", "--recognise", "writing", "--cues", tmp_path / "cues.txt"
    rows = [line.split(" | ") for line in run_script("benchmarks/model_placement.py", *arguments).splitlines()]
    (call_count,) = (row[2] for row in rows if "_det_" in row[0])
    assert int(call_count) > 0 and (tmp_path / "cues.txt").exists()


@pytest.mark.linux
@pytest.mark.models
def test_recognition_memory(run_script, samples_directory):
    arguments = "describe", samples_directory / "clip.mp4", "--recognise", "writing"
    output = run_script("benchmarks/recognition_memory.py", *arguments, constants={"SAMPLE_INTERVAL_SECONDS": 0.05})
    assert max(int(line.split(" | ")[3]) for line in output.splitlines()[4:]) > 0  # the weights
