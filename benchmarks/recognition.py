"""Time each `--recognise` pass against a plain reference pipeline, both as whole processes, on the same video.

    python benchmarks/recognition.py ../shared/footage --torch-python PYTHON [--only pictures|speech|lecture|writing]

PYTHON must have the libraries that `recognition_plain.py` needs for pictures and speech. mp7gen's time covers all of
`describe`, including shots and scenes. Each case takes one to three minutes on two cores. The last line printed is the
metrics as JSON.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from processes import measure_mp7gen, measure_process

DEFAULT_VIDEO = "films/agent-327.mp4"
CASES = {
    "pictures": ("pictures", DEFAULT_VIDEO),
    "speech": ("speech", DEFAULT_VIDEO),
    "lecture": ("speech", "talk/lecture.mp4"),
    "writing": ("writing", DEFAULT_VIDEO),
}
SPEECH_OPTIONS = "--speech-model", "openai/whisper-base"  # the model of the reference pipeline
BENCHMARKS_DIRECTORY = Path(__file__).parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("footage", type=Path)
    parser.add_argument("--torch-python", default=sys.executable)
    parser.add_argument("--only", choices=CASES, action="append")
    args, metrics = parser.parse_args(), {}
    for case_name in args.only or CASES:
        pass_name, video = CASES[case_name]
        # Download and convert the model before timing.
        options = "--recognise", pass_name, *(SPEECH_OPTIONS if pass_name == "speech" else ())
        measure_mp7gen("describe", BENCHMARKS_DIRECTORY.parent / "samples" / "clip.mp4", *options)
        mp7gen_run = measure_mp7gen("describe", args.footage / video, *options)
        python = sys.executable if pass_name == "writing" else args.torch_python
        plain_run = measure_process(
            python,
            BENCHMARKS_DIRECTORY / "recognition_plain.py",
            pass_name,
            args.footage / video,
            stderr=subprocess.DEVNULL,
        )
        metrics[case_name] = {
            "seconds": [round(measurement.seconds, 1) for measurement in (mp7gen_run, plain_run)],
            "cpu seconds": [round(measurement.cpu_seconds, 1) for measurement in (mp7gen_run, plain_run)],
            "fraction of reference time": round(mp7gen_run.seconds / plain_run.seconds, 2),
            "megabytes": round(mp7gen_run.peak_megabytes),
            "bytes of XML": len(mp7gen_run.output),
        }
        print(case_name, metrics[case_name], flush=True)
    print(json.dumps(metrics))


if __name__ == "__main__":
    main()
