"""Compare the word error rate, CPU time and memory of the `speech` pass with those of faster-whisper.

Run `python -m benchmarks.speech DIRECTORY --model NAME`. Each recording in DIRECTORY needs a NAME.truth.json with the
keys `language` and `text`. The CPU times are of whole processes on one thread, after the models have been converted.

With `--peer PYTHON PEER_MODEL`, faster-whisper runs too. PYTHON is the interpreter of an environment that has it, and
PEER_MODEL is the same model in its format: a name such as `large-v3-turbo`, or a directory. It needs `ffmpeg`.
"""

import argparse
import json
import re
import sys
import unicodedata
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from benchmarks.processes import measure_process
from mp7gen.recognition.registry import PASS_SPECS

FILLER_WORDS = "uh", "um"
# 8-bit weights and its VAD filter, and otherwise its defaults.
PEER_SCRIPT = """
import subprocess, sys
import numpy as np
from faster_whisper import WhisperModel
command = ["ffmpeg", "-v", "error", "-i", sys.argv[2], "-vn", "-ac", "1", "-ar", "16000", "-f", "f32le", "-"]
model = WhisperModel(sys.argv[1], device="cpu", compute_type="int8", cpu_threads=1)
segments, _ = model.transcribe(np.frombuffer(subprocess.check_output(command), np.float32), vad_filter=True)
sys.stdout.buffer.write("".join(segment.text for segment in segments).encode())
"""
# Converting in this process would add to the peak memory that its children inherit.
CONVERSION_SCRIPT = """
import sys
from mp7gen.recognition.speech.whisper import load_whisper_model
load_whisper_model(sys.argv[1])
"""
MP7GEN_SCRIPT = """
import sys
import mp7gen
tracks = mp7gen.describe(sys.argv[2], recognise="speech", speech_model=sys.argv[1], threads=1).tracks
sys.stdout.buffer.write(" ".join(cue.text for track in tracks if track.id == "speech" for cue in track.cues).encode())
"""


def split_words(text: str) -> list[str]:
    """Return the words in lower case, without punctuation or fillers."""
    text = re.sub("['\u2019]", "", unicodedata.normalize("NFKC", text).lower())
    return [word for word in re.findall(r"\w+", text) if word not in FILLER_WORDS]


def compute_word_error_rate(reference: str, transcript: str) -> float:
    """Return the Levenshtein distance between the words of the two texts, per word of `reference`."""
    expected_words, actual_words = split_words(reference), split_words(transcript)
    distances = list(range(len(actual_words) + 1))
    for expected_word in expected_words:
        previous, distances = distances, [distances[0] + 1]
        for index, actual_word in enumerate(actual_words):
            substitution = previous[index] + (actual_word != expected_word)
            distances.append(min(substitution, previous[index + 1] + 1, distances[-1] + 1))
    return distances[-1] / len(expected_words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--model", default=PASS_SPECS["speech"].default_model)
    parser.add_argument("--peer", nargs=2, metavar=("PYTHON", "PEER_MODEL"))
    parser.add_argument("--pattern", default="*", help="a glob that selects recordings")
    arguments = parser.parse_args()
    commands = {"mp7gen": (sys.executable, "-c", MP7GEN_SCRIPT, arguments.model)}
    if arguments.peer:
        commands["faster-whisper"] = arguments.peer[0], "-c", PEER_SCRIPT, arguments.peer[1]
    measure_process(sys.executable, "-c", CONVERSION_SCRIPT, arguments.model)
    error_rates, measurements = defaultdict(lambda: defaultdict(list)), defaultdict(list)
    for truth_path in sorted(arguments.directory.glob(f"{arguments.pattern}.truth.json")):
        truth, path = json.loads(truth_path.read_bytes()), Path(str(truth_path).removesuffix(".truth.json"))
        for tool, command in commands.items():
            measurement = measure_process(*command, path)
            error_rate = compute_word_error_rate(truth["text"], measurement.output.decode())
            error_rates[tool]["english_wer" if truth["language"] == "en" else "other_wer"].append(error_rate)
            measurements[tool].append(measurement)
            print(f"{path.name}, {tool}: WER {error_rate:.3f}, {measurement.cpu_seconds:.1f} CPU seconds", flush=True)
    results = {
        tool: {
            **{group: round(fmean(rates), 3) for group, rates in error_rates[tool].items()},
            "cpu_seconds": round(sum(measurement.cpu_seconds for measurement in tool_measurements), 1),
            "peak_megabytes": round(max(measurement.peak_megabytes for measurement in tool_measurements)),
        }
        for tool, tool_measurements in measurements.items()
    }
    print(json.dumps(results))


if __name__ == "__main__":
    main()
