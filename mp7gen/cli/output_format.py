"""Choose an output format from the options of `search` and `query`."""

from collections.abc import Collection
from pathlib import Path

from mp7gen.errors import OptionError


def choose_output_format(formats: Collection[str], to: str | None, json: bool, csv: bool, output: Path | None) -> str:
    """Return the format named by `--to`, `--json` or `--csv`, or else by the suffix of `output`, or else the first."""
    requested_formats = {name for name in (to, json and "json", csv and "csv") if name}
    if len(requested_formats) > 1:
        raise OptionError(f"only one output format can be given, got {' and '.join(sorted(requested_formats))}")
    if unknown_formats := requested_formats.difference(formats):
        raise OptionError(f"--to must be one of {', '.join(formats)}, got {unknown_formats.pop()!r}")
    suffix = output.suffix.lower().replace("jsonl", "json")[1:] if output else ""
    return requested_formats.pop() if requested_formats else suffix if suffix in formats else next(iter(formats))
