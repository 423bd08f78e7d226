"""Fixtures and Hypothesis settings for all tests."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from mp7gen.parallel.worker_process import WorkerManager

PROJECT_ROOT = Path(__file__).parent.parent

# The tests start mp7gen hundreds of times. Without cached bytecode, each start would compile its modules again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_directory():
    """The directory of real footage, ISO's schemas and reference values, which may not be redistributed."""
    directory = PROJECT_ROOT.parent / "shared"
    if not directory.is_dir():
        pytest.skip("../shared, with real footage and ISO's schemas, is not here")
    return directory


@pytest.fixture(scope="session")
def samples_directory():
    return PROJECT_ROOT / "samples"


@pytest.fixture(scope="session")
def run_cli():
    """A function that runs `mp7gen` in a subprocess and returns the `CompletedProcess`. Output is bytes by default."""

    def run_mp7gen(*arguments, **run_options):
        result = subprocess.run(
            [sys.executable, "-m", "mp7gen", *arguments], capture_output=True, check=False, **run_options
        )
        if sys.platform == "win32":
            result.stdout, result.stderr = map(normalize_path_separators, (result.stdout, result.stderr))
        return result

    return run_mp7gen


def normalize_path_separators(output):
    """Replace the backslashes of Windows paths in `output` with slashes.

    An escape such as \\n is left alone, because no file name follows it.
    """
    text = output if isinstance(output, str) else output.decode("latin-1")
    text = re.sub(r"(?<=[\w.:])\\{1,2}(?=[\w%-][\w %-]*(\.\w|\\))", "/", text)
    return text if isinstance(output, str) else text.encode("latin-1")


@pytest.fixture
def store(tmp_path, monkeypatch):
    """The relative path of a store that does not exist yet, in an empty working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user-cache"))
    return Path("store")


@pytest.fixture
def recorded_jobs(monkeypatch):
    """Run worker jobs in this process, which avoids starting workers, and list them as (function name, file name)."""
    job_records = []

    def run_and_record_job(_, job):
        job_records.append((job.function.__name__, Path(job.path).name))
        return job.run(lambda *_: None)

    monkeypatch.setattr(WorkerManager, "run_job", run_and_record_job)
    return job_records
