"""Shared parts of the benchmarks that run on the stores of `big_store.py`."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mp7gen.filesystem.locks import CACHE_DIRECTORY_NAME


@contextmanager
def clone_store(store: Path) -> Iterator[Path]:
    """Yield a temporary sibling of `store`, with links to its descriptions and a copy of its catalog and indexes.

    A benchmark may add files to it and delete its caches, while others measure `store`.
    """
    with tempfile.TemporaryDirectory(prefix=f"{store.name}-clone-", dir=store.parent) as directory:
        for path in store.glob("*.xml"):
            Path(directory, path.name).symlink_to(path.absolute())
        shutil.copytree(store / CACHE_DIRECTORY_NAME, Path(directory, CACHE_DIRECTORY_NAME))
        yield Path(directory)


def print_metric(store: Path, name: str, value: object) -> None:
    """Print one result as a row of a Markdown table, at once, so that an interrupted run keeps it."""
    print(f"| {store.name}: {name} | {value} |", flush=True)
