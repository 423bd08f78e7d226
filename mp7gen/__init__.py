"""Describe video in standard MPEG-7, search the descriptions, and find where a clip came from."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING

from mp7gen.errors import Mp7genError as Mp7genError
from mp7gen.version import __version__ as __version__

if TYPE_CHECKING:
    from mp7gen.editing.file_operations import edit as edit
    from mp7gen.editing.file_operations import write as write
    from mp7gen.export.clips import write_clips as write_clips
    from mp7gen.export.description_export import export_as as export_as
    from mp7gen.export.description_export import write_export as write_export
    from mp7gen.export.keyframe_images import write_keyframes as write_keyframes
    from mp7gen.export.results.flat_rows import rows as rows
    from mp7gen.export.results.result_files import write_results as write_results
    from mp7gen.export.store_export import export_store as export_store
    from mp7gen.identify.comparison import compare as compare
    from mp7gen.identify.duplicates.duplicate_finder import duplicates as duplicates
    from mp7gen.identify.matching.matcher import match as match
    from mp7gen.identify.usage.usage_builder import usage as usage
    from mp7gen.ingestion.ingest_runner import ingest as ingest
    from mp7gen.maintenance.removal import remove as remove
    from mp7gen.maintenance.store_status import status as status
    from mp7gen.model import Description as Description
    from mp7gen.mpeg7.read.description_reader import read as read
    from mp7gen.mpeg7.validate.validator import validate as validate
    from mp7gen.mpeg7.write.description_writer import to_xml as to_xml
    from mp7gen.pipeline import describe as describe
    from mp7gen.report.page_writers import write_match_report as write_match_report
    from mp7gen.report.page_writers import write_report as write_report
    from mp7gen.report.page_writers import write_search_report as write_search_report
    from mp7gen.report.usage_page import write_usage_report as write_usage_report
    from mp7gen.server.http_server import serve as serve
    from mp7gen.settings import Settings as Settings
    from mp7gen.store.search import search as search
    from mp7gen.xquery.store_query import query as query

# Without a handler, Python would print warnings and errors even if the application has not configured logging.
logging.getLogger(__name__).addHandler(logging.NullHandler())

# Maps each public name to its module, imported on first use so that a command loads only the libraries it needs.
_LAZY_EXPORTS = {
    "describe": "pipeline",
    "Settings": "settings",
    "Description": "model",
    "duplicates": "identify.duplicates.duplicate_finder",
    "match": "identify.matching.matcher",
    "compare": "identify.comparison",
    "usage": "identify.usage.usage_builder",
    "write_results": "export.results.result_files",
    "write_usage_report": "report.usage_page",
    "export_as": "export.description_export",
    "export_store": "export.store_export",
    "write_export": "export.description_export",
    "rows": "export.results.flat_rows",
    "ingest": "ingestion.ingest_runner",
    "status": "maintenance.store_status",
    "remove": "maintenance.removal",
    "search": "store.search",
    "query": "xquery.store_query",
    "serve": "server.http_server",
    "read": "mpeg7.read.description_reader",
    "validate": "mpeg7.validate.validator",
    "to_xml": "mpeg7.write.description_writer",
    "write": "editing.file_operations",
    "edit": "editing.file_operations",
    "write_clips": "export.clips",
    "write_keyframes": "export.keyframe_images",
    "write_match_report": "report.page_writers",
    "write_report": "report.page_writers",
    "write_search_report": "report.page_writers",
}


def __dir__() -> list[str]:
    return sorted([*_LAZY_EXPORTS, "Mp7genError"])


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _LAZY_EXPORTS:
            raise AttributeError(f"module 'mp7gen' has no attribute {name!r}")
        return getattr(import_module(f"mp7gen.{_LAZY_EXPORTS[name]}"), name)
