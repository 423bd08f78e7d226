"""Run the scripts of benchmarks/ on small inputs, and check that each prints its results. No time is checked."""

import json
import shutil
import subprocess
import sys
from importlib import import_module

import pytest

import mp7gen
from mp7gen.analysis.video_analysis import MIN_FRAMES_FOR_SUBPROCESS
from tests import synthetic_video
from tests.conftest import PROJECT_ROOT
from tests.identify.synthetic_sound import make_programme, write_wave

pytestmark = [pytest.mark.slow, pytest.mark.posix]  # The scripts measure processes with `os.wait4`.

STORE_HOURS = 0.05
# `make_input` joins the first second of three clips.
SMALL_SPEED_INPUT = {
    "SOURCE_CLIPS": ("sintel-trailer.mp4",) * 3,
    "INPUTS": {"360p-h264.mp4": (1, "fps=25,scale=320:180", "-c:v libx264")},
}


def parse_last_line(output):
    return json.loads(output.splitlines()[-1])


def parse_table(output):
    """Return the rows of the Markdown table in `output`, as lists of cells keyed by their first cell."""
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in output.splitlines() if line.startswith("|")]
    return {row[0]: row[1:] for row in rows}


@pytest.fixture(scope="module")
def generated_sets(run_script, small_footage, tmp_path_factory):
    """The directory of the test sets that yardstick/make.py generates."""
    directory = tmp_path_factory.mktemp("sets")
    constants = {f"make_{name}.VIDEO_COUNT": 1 for name in ("edits", "camera", "compilations")} | {
        "make_compilations.CLIP_RANGES": {"films/agent-327.mp4": (0, 2), "jump-cuts/clip.mp4": (0, 2)},
        "make_queries.QUERIES_PER_ALTERATION": 1,
        "make_queries.QUERY_SECONDS": (2, 2),
    }
    run_script("benchmarks/yardstick/make.py", small_footage, directory, constants=constants)
    return directory


@pytest.fixture(scope="module")
def stores_directory(run_script, small_footage, tmp_path_factory):
    directory = tmp_path_factory.mktemp("stores")
    recording = write_wave(directory / "radio.wav", make_programme(1))
    run_script("benchmarks/big_store.py", small_footage, directory, "--hours", STORE_HOURS, "--add", recording)
    return directory


@pytest.fixture
def generated_store(stores_directory):
    return stores_directory / f"{STORE_HOURS}h"


@pytest.mark.parametrize(
    ("job", "set_name", "metric"),
    [
        ("shots", "edits", "f1"),
        ("structure", "edits", "index_f1"),
        ("camera", "camera", "motion_f1"),
        ("scenes", "compilations/colour", "mean_iou"),
        ("match", "queries", "found"),
    ],
)
def test_yardstick_scores_its_generated_sets(run_script, generated_sets, job, set_name, metric):
    assert parse_last_line(run_script("benchmarks/yardstick/score.py", job, generated_sets / set_name))[metric] > 0.3


@pytest.mark.tools
def test_yardstick_speed(run_script, small_footage, tmp_path):
    output = run_script(
        "benchmarks/yardstick/speed.py", small_footage, tmp_path, "--runs", 1, constants=SMALL_SPEED_INPUT
    )
    assert list(parse_last_line(output)) == ["360p-h264.mp4 vs decode", "360p-h264.mp4 vs scenedetect"]


@pytest.mark.tools
def test_skipping(run_script, small_footage, generated_sets, tmp_path):
    options = "--encodings", "broadcast", "--only-skipping"
    output = run_script("benchmarks/skipping.py", small_footage, generated_sets, tmp_path, *options)
    assert [line.split()[2] for line in output.splitlines()] == ["edited", "films", "jump-cuts", "camera", "match"]


def test_compare_versions(run_script, small_footage, samples_directory, tmp_path):
    options = "--films", samples_directory / "tour.mp4", "--edits", 1, "--harder"
    constants = {"CHANGE_COUNT": 3}
    output = run_script("benchmarks/compare_versions.py", small_footage, tmp_path, *options, constants=constants)
    assert parse_last_line(output)["changes"] > 0


def test_version_edits(run_script, samples_directory, tmp_path):
    constants = {"MAX_FRAME_COUNT": 60, "MANUAL_CUT_COUNT": 1}
    output = run_script("benchmarks/version_edits.py", tmp_path, samples_directory / "tour.mp4", constants=constants)
    assert "title: correct: " in output


def test_kim_table(run_script, small_footage):
    assert run_script("benchmarks/kim_table.py", small_footage).count("| cauchy |") == 2


def test_big_store_has_valid_descriptions_of_the_requested_duration(generated_store):
    assert mp7gen.validate(generated_store / "generated-00000.mxf.xml") == []
    description = mp7gen.read(generated_store / "generated-00000.mxf.xml")
    assert description.fingerprint
    assert description.audio_fingerprint
    assert mp7gen.search(generated_store, said="revenue", field="identifier==G/0", from_date="1900")
    total_seconds = sum(hit.end for hit in mp7gen.search(generated_store, level="video"))
    assert total_seconds == pytest.approx(STORE_HOURS * 3600, abs=1)


def test_generated_fingerprints(run_script, stores_directory):
    assert "marked cells" in run_script("benchmarks/generated_fingerprints.py", stores_directory / "real")


def test_match_scale(run_script, small_footage, generated_store, samples_directory, tmp_path):
    query = {"query": str(samples_directory / "clip.mp4"), "start": 5.2, "speed": 1}
    queries = [
        query | {"video": "sintel-trailer.mp4", "seconds": 10},
        query | {"query": str(small_footage / "single/0.mp4"), "video": None, "seconds": 5},
    ]
    (tmp_path / "truth.json").write_text(json.dumps({"queries": queries}))
    output = run_script("benchmarks/match_scale.py", generated_store, "--queries", tmp_path)
    assert parse_table(output)[f"{generated_store.name}: {tmp_path.name}"] == ["found 1.000, placed 1.000, 0 false"]


def test_duplicates_scale(run_script, small_footage, generated_store):
    options = "--add", small_footage / "copies/sintel-trailer-small.mp4", "--rebuild"
    original_paths = set(generated_store.parent.rglob("*.xml"))
    output = run_script("benchmarks/duplicates_scale.py", generated_store, *options)
    assert parse_table(output)[f"{generated_store.name}: Its pairs then"] == ["2, 0 false"]
    assert set(generated_store.parent.rglob("*.xml")) == original_paths


def test_search_scale(run_script, generated_store):
    constants = {"RUN_COUNT": 1, "QUERIES": {"image": "--like {image}"}}
    output = run_script("benchmarks/search_scale.py", generated_store, generated_store, constants=constants)
    metrics = parse_last_line(output)
    assert (metrics["image"]["hits"], metrics["like recall"]) == ([20, 20], 1)


def test_server_load(run_script, generated_store):
    rows = parse_table(run_script("benchmarks/server_load.py", generated_store, "--load-seconds", 0))
    names = "API load, wrong or failed searches", "page load, wrong or failed searches", "notes lost or not found"
    assert [rows[f"{generated_store.name}: {name}"] for name in names] == [["0"]] * 3


@pytest.mark.linux
def test_scale_suite_continues_after_a_failed_step(small_footage, stores_directory, generated_store):
    """The store has no embeddings, so the step `pictures` fails."""
    options = "--hours", *[STORE_HOURS] * 3, "--only", "pictures", "oai"
    command = sys.executable, PROJECT_ROOT / "benchmarks/scale_suite.py", small_footage, stores_directory, *options
    result = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8")
    assert result.returncode == 1
    assert "pictures: FAILED" in result.stdout
    assert f"oai: | {generated_store.name}: GET /oai?verb=ListRecords" in result.stdout
    assert "oai: finished" in result.stdout


def test_text_search_benchmarks(run_script, small_footage, generated_store, tmp_path):
    constants = {"RUN_COUNT": 1, "QUERIES": ("--said the",)}
    output = run_script("benchmarks/text_search_scale.py", generated_store, constants=constants)
    assert int(parse_table(output)["`--said the`"][0]) > 0
    for name in ("film.xml", "telephone-call-en.opus.xml"):
        shutil.copy(generated_store / "generated-00000.mxf.xml", tmp_path / name)
    output = run_script("benchmarks/text_search_accuracy.py", small_footage, tmp_path, constants={"NAMES": ("Mary",)})
    metrics = parse_last_line(output)
    assert metrics["first"] == metrics["sentences"] > 0
    assert metrics["names_found"] == 1


def test_xml_speed(run_script):
    assert "export --to otio" in parse_table(run_script("benchmarks/xml_speed.py", constants={"SHOT_COUNTS": (2, 20)}))


@pytest.mark.tools
def test_describe_speed_and_bare_decoding(run_script, small_footage, tmp_path):
    output = run_script("benchmarks/describe_speed.py", small_footage, tmp_path, "--runs", 1, "--only", "3-seconds.mp4")
    assert "3-seconds.mp4, 3 s" in parse_table(output)


@pytest.mark.tools
def test_damaged_tape(run_script, samples_directory, tmp_path):
    arguments = samples_directory / "clip.mp4", tmp_path
    assert "corrupt: " in run_script("benchmarks/damaged_tape.py", *arguments, constants={"ROUND_COUNT": 1})


@pytest.mark.tools
def test_clips(run_script, samples_directory, tmp_path):
    row = parse_table(run_script("benchmarks/clips.py", tmp_path, samples_directory / "bulletin.mp4"))["bulletin.mp4"]
    assert row[-2].startswith("4, ")  # One file for each shot.


@pytest.mark.tools
def test_timings(run_script, small_footage, tmp_path):
    constants = {f"yardstick.speed.{name}": value for name, value in SMALL_SPEED_INPUT.items()}
    constants |= {"SCALES": (1, 1), "VIDEO_SECONDS": 2, "STORED_VIDEO_COUNT": 1, "INGESTED_CLIP_COUNT": 1}
    case_names = "ingest", "rebuild the catalog"
    output = run_script("benchmarks/timings.py", small_footage, tmp_path, "--only", *case_names, constants=constants)
    assert list(parse_table(output))[2:] == ["describe", *case_names]


@pytest.mark.tools
def test_tenfold(run_script, small_footage, stores_directory, tmp_path):
    constants = {"SCALES": (1, 1), "EXCERPT_START_SECONDS": 0, "EXCERPT_SECONDS": 2}
    constants |= {"DESCRIPTION_HOURS": 0.03}
    arguments = small_footage, stores_directory, tmp_path, "--store-hours", STORE_HOURS, "--only", "edit join"
    assert all(parse_table(run_script("benchmarks/tenfold.py", *arguments, constants=constants))["edit join"])


@pytest.mark.linux
@pytest.mark.cluster  # That extra installs psutil.
def test_serial_share_finds_the_threads_that_it_measures(tmp_path, monkeypatch):
    """Its other measurement needs py-spy and permission to trace a process."""
    monkeypatch.syspath_prepend(PROJECT_ROOT / "benchmarks")
    frames = synthetic_video.make_shot_frames(1, 50, pan=1) * (MIN_FRAMES_FOR_SUBPROCESS // 20)
    video_path = synthetic_video.write_video(tmp_path / "long.mp4", frames)
    fractions = import_module("serial_share").measure_thread_fractions(str(video_path))
    assert 0 < sum(fractions) < 1


@pytest.mark.browser
def test_report_scale(run_script, samples_directory, tmp_path):
    options = "--video", samples_directory / "clip.mp4", "--minutes", 0.15
    (metrics,) = parse_last_line(run_script("benchmarks/report_scale.py", tmp_path, *options))
    assert metrics["page_load_seconds"] > 0


@pytest.mark.browser
def test_serve_scale(run_script, generated_store, tmp_path):
    constants = {"MASTER_SECONDS": 11, "MASTER_WIDTH": 160, "MASTER_HEIGHT": 90, "PAGE_LOAD_COUNT": 1, "SEEK_COUNT": 1}
    metrics = parse_last_line(run_script("benchmarks/serve_scale.py", generated_store, tmp_path, constants=constants))
    assert metrics["library"]["median"] > 0


@pytest.mark.models
@pytest.mark.tools
def test_recognition_and_its_reference_pipeline(run_script, small_footage):
    """The other reference pipelines need PyTorch."""
    constants = {"CASES": {"writing": ("writing", "single/0.mp4")}}
    metrics = parse_last_line(run_script("benchmarks/recognition.py", small_footage, constants=constants))
    assert metrics["writing"]["bytes of XML"] > 0


@pytest.mark.models
def test_recognition_scale(run_script, small_footage, samples_directory, tmp_path):
    mp7gen.ingest(samples_directory / "clip.mp4", tmp_path / "real", recognise="pictures")
    run_script("benchmarks/big_store.py", small_footage, tmp_path, "--hours", STORE_HOURS)
    (tmp_path / "captions.json").write_text(json.dumps({"clip.mp4": "a rocket"}))
    arguments = tmp_path / f"{STORE_HOURS}h", "--captions", tmp_path / "captions.json"
    constants = {"FILTERS": {"common filter": {"motion": "pan"}}, "COMMAND_RUN_COUNT": 1}
    metrics = parse_last_line(run_script("benchmarks/recognition_scale.py", *arguments, constants=constants))
    assert metrics[f"{STORE_HOURS}h"]["same first"] == 1


@pytest.mark.tools
def test_colour_stability(run_script, samples_directory, tmp_path):
    constants = {"ENCODER_OPTIONS": {"original": "-t 2 -c:v ffv1", "lossless": "-c:v ffv1"}, "HEX_VALUES": ("#000",)}
    output = run_script("benchmarks/colour_stability.py", tmp_path, samples_directory / "clip.mp4", constants=constants)
    assert "names, lossless: 1.000 of" in output
