"""Time text queries, as commands, in a store of `big_store.py`.

python benchmarks/text_search_scale.py STORES/1000h
"""

import argparse
import shlex
import subprocess
from pathlib import Path
from statistics import median

from processes import measure_mp7gen

RUN_COUNT = 3
QUERIES = (
    "--said absentword",
    "--said Maguire",
    "--said increase",
    "--said the",
    "--said 'the -of'",
    "--said=-the",
    "--said '\"of the\"'",
    "--said '\"the of the\"'",
    "--said 's*'",
    "--said '(revenue OR cash) quarter -political'",
    "--said 'And we will now turn to the results of the quarter.'",
    "--said 'the and of to in we'",
    "--said the --sort relevance",
    "--said 'revenue growth' --level shot",
    "--said 'revenue growth' --level shot --sort relevance",
    "--said 'the -of' --level scene",
    "--said the --level video",
    "--text 'interview revenue' --field genre==news",
)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store", type=Path)
    store = parser.parse_args().store
    print("| Query | Hits | Seconds | CPU seconds |\n|---|---|---|---|")
    for query in QUERIES:
        arguments = "search", "--store", store, "--json", *shlex.split(query)
        runs = [measure_mp7gen(*arguments, stderr=subprocess.DEVNULL) for _ in range(RUN_COUNT)]
        seconds, cpu_seconds = median(run.seconds for run in runs), median(run.cpu_seconds for run in runs)
        print(f"| `{query}` | {len(runs[0].output.splitlines()):,} | {seconds:.2f} | {cpu_seconds:.2f} |", flush=True)


if __name__ == "__main__":
    main()
