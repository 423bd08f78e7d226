"""Test the loudness meter with the signals and tolerances of EBU Tech 3341 and 3342, and against FFmpeg's meter."""

import av
import numpy as np
import pytest

from mp7gen.analysis.audio.k_weighting import ROW_SAMPLES, KWeightingFilter, design_biquads
from mp7gen.analysis.audio.loudness_meter import LoudnessMeter
from tests.audio_signals import SAMPLE_RATE, make_programme, make_sine

STEREO = "FL", "FR"


def measure_loudness(channels, positions=STEREO, sample_rate=48000, block_samples=200_000):
    meter, samples = LoudnessMeter(), np.array(channels, np.float32)
    for start in range(0, samples.shape[1], block_samples):
        meter.add_samples(start / sample_rate, sample_rate, positions, samples[:, start : start + block_samples])
    return meter.compute_loudness()


def measure_sines(*parts, sample_rate=48000):
    """Measure a stereo 1 kHz sine with `parts` of (peak in dBFS, seconds)."""
    cycles = {peak_db: make_sine(0.1, 1000, peak_db, sample_rate) for peak_db, _ in parts}
    samples = np.concatenate([np.tile(cycles[peak_db], round(10 * seconds)) for peak_db, seconds in parts])
    return measure_loudness([samples, samples], sample_rate=sample_rate)


def test_the_coefficients_at_48_khz_are_those_of_bs_1770():
    expected = [
        [[1.53512485958697, -2.69169618940638, 1.19839281085285], [1, -1.69065929318241, 0.73248077421585]],
        [[1, -2, 1], [1, -1.99004745483398, 0.99007225036621]],
    ]
    np.testing.assert_allclose(design_biquads(48000), expected, atol=1e-7)


@pytest.mark.parametrize("sample_rate", [8000, 48000, 192000])
def test_filtering_by_rows_equals_the_difference_equation(sample_rate):
    samples = np.random.default_rng(0).standard_normal(40 * ROW_SAMPLES, np.float32) + 1
    expected = samples.tolist()
    for (b0, b1, b2), (_, a1, a2) in design_biquads(sample_rate):
        inputs, outputs = [0, 0, *expected], [0, 0]
        for x2, x1, x0 in zip(inputs, inputs[1:], inputs[2:], strict=False):
            outputs.append(b0 * x0 + b1 * x1 + b2 * x2 - a1 * outputs[-1] - a2 * outputs[-2])
        expected = outputs[2:]
    k_filter = KWeightingFilter(sample_rate)
    actual = [k_filter.filter_rows(rows) for rows in np.split(samples.reshape(-1, ROW_SAMPLES), [1, 17])]
    np.testing.assert_allclose(np.concatenate(actual).ravel(), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("parts", "expected_lufs"),
    [
        ([(-23, 20)], -23),
        ([(-33, 20)], -33),
        ([(-36, 10), (-23, 60), (-36, 10)], -23),
        ([(-72, 10), (-36, 10), (-23, 60), (-36, 10), (-72, 10)], -23),
        ([(-26, 20), (-20, 20.1), (-26, 20)], -23),
    ],
)
def test_integrated_loudness_of_tech_3341(parts, expected_lufs):
    assert measure_sines(*parts, sample_rate=24000).integrated_lufs == pytest.approx(expected_lufs, abs=0.1)


@pytest.mark.parametrize(
    ("peaks_db", "expected_lu"), [([-20, -30], 10), ([-20, -15], 5), ([-40, -20], 20), ([-50, -35, -20, -35, -50], 15)]
)
def test_loudness_range_of_tech_3342(peaks_db, expected_lu):
    loudness = measure_sines(*((peak_db, 20) for peak_db in peaks_db), sample_rate=16000)
    assert loudness.range_lu == pytest.approx(expected_lu, abs=0.1)


@pytest.mark.parametrize("surrounds", [("BL", "BR"), ("SL", "SR")])
def test_surround_channels_are_weighted_and_lfe_is_ignored(surrounds):
    channels = [make_sine(2, 1000, peak_db, 48000) for peak_db in (-28, -28, -24, -6, -30, -30)]
    assert measure_loudness(channels, ("FL", "FR", "FC", "LFE", *surrounds)).integrated_lufs == -23


@pytest.mark.parametrize(("period_samples", "phase_degrees"), [(4, 0), (4, 45), (6, 60), (8, 67.5)])
def test_true_peak_between_samples(period_samples, phase_degrees):
    samples = make_sine(1, 48000 / period_samples, -6, 48000, np.radians(phase_degrees))
    samples[:480] *= np.linspace(0, 1, 480)
    assert measure_loudness([samples, samples]).true_peak_dbtp == pytest.approx(-6, abs=0.2)


def test_a_change_of_rate_and_layout_continues_the_measurement():
    meter = LoudnessMeter()
    meter.add_samples(0, 44100, STEREO, np.array([make_sine(4, 1000, -23, 44100)] * 2))
    meter.add_samples(4, 96000, ("FC",), np.array([make_sine(4, 1000, -20, 96000)]))
    assert meter.compute_loudness()[:2] == (pytest.approx(-23, abs=0.1), pytest.approx(0, abs=0.1))


def test_silent_or_very_short_audio_has_no_loudness():
    assert LoudnessMeter().compute_loudness() is None
    assert measure_sines((-80, 5)) is None
    assert measure_sines((-23, 0.2)) is None
    assert measure_sines((-23, 1)).range_lu is None


def test_a_programme_measures_as_in_ffmpeg_whatever_the_block_size():
    samples = make_programme().repeat(48000 // SAMPLE_RATE)
    frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
    frame.sample_rate, frame.pts = 48000, 0
    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=48000, format="flt", layout="mono")
    graph.link_nodes(source, graph.add("ebur128", "metadata=1:peak=true"), graph.add("abuffersink")).configure()
    graph.push(frame)
    metadata = [graph.pull().metadata for _ in range(len(samples) // 4800)][-1]
    expected = [float(metadata[f"lavfi.r128.{name}"]) for name in ("I", "LRA", "true_peak")]
    loudness = measure_loudness([samples], ("FC",))
    assert loudness == pytest.approx((*expected[:2], 20 * np.log10(expected[2])), abs=0.15)
    assert measure_loudness([samples], ("FC",), block_samples=1111) == loudness
