"""Time `describe` on a broadcast recording, intact and with one corrupt packet near its end.

    python benchmarks/damaged_tape.py FILM WORK

FILM is any video of a few minutes. The inputs are made with the `ffmpeg` program, and kept in the directory WORK.
"""

import argparse
from pathlib import Path
from statistics import median

from timings import make_with_ffmpeg, measure_python_call

BROADCAST_ENCODING_OPTIONS = "-an -s 720x576 -r 25 -c:v mpeg2video -b:v 6M -bf 2 -g 12"
ROUND_COUNT = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("film", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    intact_path = make_with_ffmpeg(
        arguments.work / "tape.ts", "-i", arguments.film, *BROADCAST_ENCODING_OPTIONS.split()
    )
    corrupt_path = arguments.work / "damaged.ts"
    data = bytearray(intact_path.read_bytes())
    data[len(data) * 9 // 10 : len(data) * 9 // 10 + 2000] = bytes(2000)
    corrupt_path.write_bytes(data)
    rounds = [
        [measure_python_call(f"describe({str(path)!r})") for path in (intact_path, corrupt_path)]
        for _ in range(ROUND_COUNT)
    ]
    print(
        f"intact: {median(round_seconds[0] for round_seconds in rounds):.2f} s; "
        f"corrupt: {median(corrupt / intact for intact, corrupt in rounds):.2f} times that"
    )


if __name__ == "__main__":
    main()
