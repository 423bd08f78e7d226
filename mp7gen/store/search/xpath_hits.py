"""Run an XPath expression on the descriptions of a store, and convert its results to hits."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from mp7gen.errors import Mp7genError, OptionError
from mp7gen.model.segments import SegmentLevel
from mp7gen.parallel.worker_pool import run_file_jobs
from mp7gen.parallel.worker_process import Job
from mp7gen.store.catalog import Catalog, FileProblem
from mp7gen.store.published_store import PublishedStore
from mp7gen.store.search.filters.filter_set import FilterSet
from mp7gen.store.search.hit_builder import HitBuilder
from mp7gen.store.search.search_results import Hit, SearchDiagnostics
from mp7gen.store.search.xpath import XPathResult, run_xpath, validate_xpath
from mp7gen.store.segment_columns import Mask, SegmentColumns
from mp7gen.store.segment_keys import decode_level, decode_segment_index, encode_segment_key

_JOB_TIMEOUT_SECONDS = 3600
_RELATIVE_COST_PER_BYTE = 0.2  # Parsing the XML alone is five times as fast as reading a description.


def iter_xpath_hits(
    catalog: Catalog, filter_set: FilterSet, expression: str, diagnostics: SearchDiagnostics
) -> Generator[Hit]:
    """Yield the hits of `expression` that pass `filter_set`. Unreadable files are added to `diagnostics.problems`."""
    if isinstance(catalog.store, PublishedStore):
        raise OptionError("xpath reads the stored XML, so it cannot search a published store")
    validate_xpath(expression)
    candidate_ids = set(filter_set.find_candidate_ids(catalog))
    row_by_job = {
        Job(run_xpath, str(row.path), (expression,), timeout_seconds=_JOB_TIMEOUT_SECONDS): row
        for row in catalog.get_rows()
        if row.id in candidate_ids
    }
    with closing(run_file_jobs(list(row_by_job), cost_per_byte=_RELATIVE_COST_PER_BYTE, in_order=True)) as results:
        for job, result in results:
            if isinstance(result, OptionError):
                raise result
            if isinstance(result, Mp7genError):
                diagnostics.problems.append(FileProblem(row_by_job[job].path, str(result)))
            elif result:
                with catalog.read_transaction():
                    hits = _build_hits(catalog, filter_set, row_by_job[job].id, result)
                yield from hits


def _build_hits(catalog: Catalog, filter_set: FilterSet, description_id: int, results: list[XPathResult]) -> list[Hit]:
    """Return the hits for the XPath `results` of one description.

    If the search requests a level, each segment of that level which contains a result is one hit. Otherwise each result
    is one hit, on the innermost segment that contains it.
    """
    key_by_segment_id = catalog.get_keys_by_segment_id(description_id)
    if not key_by_segment_id:  # Another process has removed the description.
        return []
    level = filter_set.requested_level
    video_key = encode_segment_key(description_id, SegmentLevel.VIDEO)
    if level is SegmentLevel.MOVE:  # The XML has no element for a move.
        level = SegmentLevel.MICRO_SEGMENT
    columns = SegmentColumns(catalog, description_id)
    mask_by_level: dict[SegmentLevel, Mask | None] = {}
    value_by_hit: dict[tuple[int, int | None], str | None] = {}  # By (segment key, result index).
    for result_index, (enclosing_ids, is_segment, text) in enumerate(results):
        enclosing_keys = [key_by_segment_id[xml_id] for xml_id in enclosing_ids if xml_id in key_by_segment_id]
        key = next((key for key in (*enclosing_keys, video_key) if level in (None, decode_level(key))), None)
        if key is None:
            continue
        hit_level = decode_level(key)
        if hit_level not in mask_by_level:
            mask_by_level[hit_level] = filter_set.compute_mask(columns, hit_level)
        mask = mask_by_level[hit_level]
        if mask is None or mask[decode_segment_index(key)]:
            value_by_hit.setdefault((key, None if level else result_index), None if is_segment else text)
    hits = HitBuilder(catalog, filter_set).build_hits(key for key, _ in value_by_hit)
    return [replace(hit, value=value) for hit, value in zip(hits, value_by_hit.values(), strict=True)]
