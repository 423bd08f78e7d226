"""Test the warnings of an ingest job, which runs in this process here."""

import pytest

from mp7gen.recognition.recognition_options import RecognitionOptions
from mp7gen.server.jobs import job_process
from mp7gen.server.jobs.job_records import JobRequest


@pytest.mark.parametrize("is_catalogue_chosen", [False, True])
def test_a_table_among_the_sources_is_named_unless_a_catalogue_is_chosen(store, is_catalogue_chosen):
    (directory := store.with_name("inbox")).mkdir()
    (directory / "list.csv").write_text("file,access\ntour.mp4,closed\n")
    (store / "specimens.mp4.xml").rename(directory / "specimens.mp4.xml")
    request = JobRequest(
        sources=[str(directory)], metadata=str(directory / "list.csv") if is_catalogue_chosen else None
    )
    arguments = job_process.JobArguments(
        store, [directory], request, RecognitionOptions.from_arguments(None, None, None)
    )
    warnings = job_process._run_ingest(arguments, lambda _: None).warnings
    assert any("list.csv was not read" in warning for warning in warnings) != is_catalogue_chosen
