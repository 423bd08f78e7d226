"""Run the recognition passes, and report each ONNX graph's time and the operators that run on the CPU.

    python benchmarks/model_placement.py VIDEO [--recognise NAMES] [--pictures-model MODEL] [--speech-model MODEL]

Run it once with `onnxruntime` and once with `onnxruntime-gpu`, and compare the tables and the `--cues` files.
"""

import argparse
import re
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from timings import print_table_header, print_table_row

import mp7gen
from mp7gen.recognition import onnx_session
from mp7gen.recognition.gpu_providers import CPU_PROVIDER


@dataclass
class GraphStatistics:
    """The totals for one graph, or for all of Whisper's encoder layers."""

    call_count: int = 0
    run_seconds: float = 0.0
    load_seconds: float = 0.0
    gpu_node_count: int = 0
    cpu_operators: Counter[str] = field(default_factory=Counter)


statistics_by_graph: defaultdict[str, GraphStatistics] = defaultdict(GraphStatistics)
create_options, create_session = onnx_session._create_options, onnx_session.create_session


def create_recording_options(thread_count: int | None):
    options = create_options(thread_count)
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    return options


def create_measured_session(path: Path, *arguments, **keywords):
    """Create a session that adds its placement and its calls to `statistics_by_graph`."""
    name = path.parent.name.rsplit("-", 3)[0] if path.stem == "tower" else re.sub(r"-\d+$", "", path.stem)
    statistics, started = statistics_by_graph[name], time.perf_counter()
    session = create_session(path, *arguments, **keywords)
    statistics.load_seconds += time.perf_counter() - started
    for subgraph in session.get_provider_graph_assignment_info():
        if subgraph.ep_name == CPU_PROVIDER:
            statistics.cpu_operators.update(node.op_type for node in subgraph.get_nodes())
        else:
            statistics.gpu_node_count += len(subgraph.get_nodes())
    run_session = session.run

    def run_measured(*run_arguments):
        started = time.perf_counter()
        outputs = run_session(*run_arguments)
        statistics.run_seconds += time.perf_counter() - started
        statistics.call_count += 1
        return outputs

    session.run = run_measured
    return session


def install_measurements() -> None:
    onnx_session._create_options, onnx_session.create_session = create_recording_options, create_measured_session


def print_statistics() -> None:
    print_table_header("Graph", "Load seconds", "Calls", "Run seconds", "ms per call", "GPU nodes", "CPU nodes")
    for name, statistics in statistics_by_graph.items():
        operator_names = ", ".join(statistics.cpu_operators) if statistics.gpu_node_count else ""
        print_table_row(
            name,
            statistics.load_seconds,
            statistics.call_count,
            statistics.run_seconds,
            1000 * statistics.run_seconds / max(statistics.call_count, 1),
            statistics.gpu_node_count,
            f"{statistics.cpu_operators.total()} {operator_names}".strip(),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("video")
    parser.add_argument("--recognise", default="all")
    parser.add_argument("--pictures-model")
    parser.add_argument("--speech-model")
    parser.add_argument("--cues", type=Path, help="write the recognised text to this file")
    keywords = vars(parser.parse_args())
    video, cues_path = keywords.pop("video"), keywords.pop("cues")
    install_measurements()
    started = time.perf_counter()
    description = mp7gen.describe(video, **keywords)
    print(f"{Path(video).name}, {keywords['recognise']}: {time.perf_counter() - started:.1f} s")
    print_statistics()
    if cues_path:
        lines = (f"{track.id}\t{cue.text}\n" for track in description.tracks for cue in track.cues)
        cues_path.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
