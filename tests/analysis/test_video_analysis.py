"""Test that the analysis gives the same result with any threads and subprocesses, and leaves no process running."""

import pytest

import mp7gen
from mp7gen.analysis import process, video_analysis
from mp7gen.errors import VideoError
from mp7gen.parallel.stream_consumer import ConsumerProcess
from tests import synthetic_video


@pytest.fixture(scope="module")
def long_video(tmp_path_factory):
    moves = {}, {"pan": 1}, {"tilt": -1}
    shots = [synthetic_video.make_shot_frames(seed, 45, **moves[seed % 3]) for seed in range(9)]
    images = [image for shot in shots * 5 for image in shot]
    assert len(images) > 2 * video_analysis.MIN_FRAMES_FOR_SUBPROCESS
    return synthetic_video.write_video(tmp_path_factory.mktemp("long_video") / "film.mp4", images)


@pytest.fixture
def started_processes(monkeypatch):
    """The analysis subprocesses that are started during the test."""
    consumers = []

    def start_process(module):
        consumers.append(ConsumerProcess(module))
        return consumers[-1]

    monkeypatch.setattr(process, "ConsumerProcess", start_process)
    return consumers


@pytest.mark.slow
def test_the_description_is_the_same_on_any_number_of_cores(long_video, started_processes):
    expected = mp7gen.describe(long_video, threads=1)
    assert synthetic_video.get_cut_frames(expected) == list(range(45, 2025, 45)) and not started_processes
    assert expected == mp7gen.describe(long_video, threads=2) == mp7gen.describe(long_video, threads=32)
    assert [consumer.is_alive for consumer in started_processes] == [False, False]


@pytest.mark.slow
@pytest.mark.parametrize("executable", ["/usr/bin/uwsgi", "/nowhere/python"])
def test_a_program_that_cannot_start_python_analyses_in_its_own_process(
    long_video, started_processes, monkeypatch, executable
):
    monkeypatch.setattr("sys.executable", executable)
    assert len(mp7gen.describe(long_video, threads=8).shots) == 45 and not started_processes


def test_a_dead_subprocess_raises_a_one_line_video_error(long_video, started_processes):
    with pytest.raises(VideoError, match=r"film.mp4: the analysis subprocess died \(.+\)$"):
        mp7gen.describe(long_video, threads=2, progress=lambda *_: started_processes[0].stop_process())


def test_keyboard_interrupt_stops_the_subprocess(long_video, started_processes):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mp7gen.describe(long_video, threads=2, progress=raise_interrupt)
    assert not started_processes[0].is_alive


def test_a_prestarted_subprocess_is_reused_or_stopped(long_video, started_processes, monkeypatch):
    monkeypatch.setattr(process, "_MIN_PRESTART_FILE_BYTES", 0)
    monkeypatch.setattr(process, "count_usable_cores", lambda: 2)
    with process.prestart_analysis_process(long_video):
        pass
    with process.prestart_analysis_process(long_video):
        assert len(mp7gen.describe(long_video, threads=2).shots) == 45
    assert [consumer.is_alive for consumer in started_processes] == [False, False]
