"""The `query` function: run XQuery or XSLT over the descriptions of a store."""

import json
import math
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.common.extras import require_extra
from mp7gen.errors import Mp7genError, OptionError
from mp7gen.export.output_directory import create_output_directory
from mp7gen.filesystem.output_guard import write_output
from mp7gen.filesystem.paths import StrPath, resolve_symlinks
from mp7gen.filesystem.uris import parse_uri_path
from mp7gen.model.segments import SegmentLevel
from mp7gen.parallel.worker_pool import WorkerPool
from mp7gen.parallel.worker_process import Job
from mp7gen.store.catalog import Catalog, FileProblem
from mp7gen.store.published_store import PublishedStore
from mp7gen.store.search.hit_builder import HitBuilder
from mp7gen.store.search.search_results import Hit
from mp7gen.store.segment_keys import encode_segment_key
from mp7gen.xquery.query_source import QuerySource, load_query
from mp7gen.xquery.result_values import RESULT_FILE_TYPE, decode_item
from mp7gen.xquery.saxon_job import QueryRequest, QueryResponse, VariableValue, run_saxon_job

_SUFFIX_BY_OUTPUT_METHOD = {"html": ".html", "xhtml": ".xhtml", "text": ".txt", "json": ".json"}


class QueryResult(list[Any]):
    """The results of a query. `problems` lists the files that could not be queried, and `notices` holds warnings."""

    def __init__(self, items: Iterable[Any], problems: list[FileProblem], notices: list[str]) -> None:
        super().__init__(items)
        self.problems, self.notices = problems, notices


def query(
    expression: StrPath,
    store: StrPath,
    *,
    variables: Mapping[str, VariableValue] | None = None,
    hits: bool = False,
    output_directory: StrPath | None = None,
    overwrite: bool = False,
    progress: ProgressCallback | None = None,
) -> QueryResult:
    """Run an XQuery expression, a query file or an XSLT stylesheet over `store`, and return its results.

    Atomic values become Python's, maps dicts, arrays lists, and elements lxml elements. A stylesheet, or a query that
    declares an output method, gives its serialised output as bytes.

    variables: the values of external variables or stylesheet parameters, by name.
    hits: return a `Hit` for the segment that is, or contains, each selected node.
    output_directory: write a stylesheet's output for each description to a file there, and return the paths.
    overwrite: also replace files there that mp7gen did not write, or that were changed.
    progress: reports the catalog's refresh, if it needs one.
    """
    require_extra("xquery", "query")
    source = load_query(expression)
    _check_options(source, store, variables or {}, hits, output_directory)
    with Catalog(store, progress=progress) as catalog:
        paths = [row.path for row in catalog.get_rows()]
        problems, notices = list(catalog.problems), [catalog.warning] if catalog.warning else []
    with tempfile.TemporaryDirectory(prefix="mp7gen-", ignore_cleanup_errors=True) as directory:
        request = QueryRequest(source, paths, _sum_file_sizes(paths), dict(variables or {}), hits, Path(directory))
        with WorkerPool(1) as pool:
            [(_, response)] = pool.run_jobs([Job(run_saxon_job, source.name, (request,), timeout_seconds=math.inf)])
        if isinstance(response, Mp7genError):
            raise response
        items: list[Any]
        if hits:
            items = list(_iter_hits(Path(store), source, response))
        elif output_directory is not None:
            items = list(_write_outputs(Path(store), source, response, Path(output_directory), overwrite))
        else:
            items = [*map(decode_item, response.encoded_items), *(path.read_bytes() for _, path in response.outputs)]
    problems += (FileProblem(path, message) for path, message in response.message_by_failed_path.items())
    return QueryResult(items, problems, notices + response.messages)


def _check_options(
    source: QuerySource, store: StrPath, variables: Mapping[str, object], hits: bool, output_directory: StrPath | None
) -> None:
    if isinstance(store, PublishedStore):
        raise OptionError("query reads the stored XML, so it cannot use a published store")
    if hits and source.is_stylesheet:
        raise OptionError(f"{source.name}: a stylesheet gives no hits; select segments with an XQuery")
    if output_directory is not None:
        if not source.is_stylesheet or source.has_initial_template:
            raise OptionError("output_directory needs a stylesheet that transforms each description")
        if resolve_symlinks(output_directory).is_relative_to(resolve_symlinks(store)):
            raise OptionError("output_directory must be outside the store")
    for name, value in variables.items():
        if not re.fullmatch(r"[^\W\d][\w.-]*", name) or not isinstance(value, str | int | float):
            raise OptionError(f"a variable needs a name and a string, number or boolean, got {name!r}={value!r}")
        if name not in source.variable_names:
            kind = "global xsl:param" if source.is_stylesheet else "external variable"
            raise OptionError(f"{source.name}: no {kind} ${name} is declared")


def _sum_file_sizes(paths: list[Path]) -> int:
    total_bytes = 0
    for path in paths:
        with suppress(OSError):  # The job reports the error.
            total_bytes += path.stat().st_size
    return total_bytes


def _iter_hits(store: Path, source: QuerySource, response: QueryResponse) -> Iterator[Hit]:
    """Yield a hit on the innermost segment that contains each selected node, in the query's order."""
    with Catalog(store) as catalog, catalog.read_transaction():
        id_by_path = {row.path: row.id for row in catalog.get_rows()}
        hit_builder = HitBuilder(catalog, None)
        keys_by_description_id: dict[int, dict[str, int]] = {}
        for uri, locations in groupby(map(json.loads, response.encoded_items), key=lambda location: location[0]):
            description_path = response.description_by_document.get(parse_uri_path(uri) or Path())
            if description_path is None:
                raise OptionError(
                    f"{source.name}: hits, clips, timelines and reports need nodes of collection(), such as shots, "
                    "but the query returns a value or a constructed node"
                )
            if (description_id := id_by_path.get(description_path)) is None:
                response.message_by_failed_path[description_path] = f"{description_path}: removed during the query"
                continue
            if description_id not in keys_by_description_id:
                keys_by_description_id[description_id] = catalog.get_keys_by_segment_id(description_id)
            key_by_id = keys_by_description_id[description_id]
            video_key = encode_segment_key(description_id, SegmentLevel.VIDEO)
            for _, enclosing_ids, text in locations:
                key = next((key_by_id[xml_id] for xml_id in enclosing_ids if xml_id in key_by_id), video_key)
                yield replace(next(hit_builder.build_hits([key])), value=text or None)


def _write_outputs(
    store: Path, source: QuerySource, response: QueryResponse, output_directory: Path, overwrite: bool
) -> Iterator[Path]:
    """Write each output under its description's path in the store, with the suffix of the output method."""
    suffix = _SUFFIX_BY_OUTPUT_METHOD.get(source.output_method, ".xml")
    for description_path, temporary_path in response.outputs:
        assert description_path is not None
        name = description_path.relative_to(store)
        # Any other suffix is kept, so that `a.xml` and `a.mp7` do not collide.
        output_path = output_directory / name.with_name(name.name.removesuffix(".xml") + suffix)
        create_output_directory(output_path.parent)
        write_output(output_path, temporary_path.read_bytes(), RESULT_FILE_TYPE, overwrite=overwrite)
        yield output_path
