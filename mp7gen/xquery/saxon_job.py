"""Run one query in Saxon. This runs in a worker process, because a call into Saxon cannot be interrupted."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lxml import etree

from mp7gen.common.callbacks import ProgressCallback
from mp7gen.errors import Mp7genError, OptionError
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.mpeg7 import profile
from mp7gen.xquery import query_rewriting
from mp7gen.xquery.collection import OMISSION_MARKER, can_omit_bulk_data, prepare_document
from mp7gen.xquery.query_source import LIBRARY_NAMESPACE, QuerySource
from mp7gen.xquery.saxon_errors import translate_saxon_error
from mp7gen.xquery.xslt_library import build_main_stylesheet

# Saxon parses this much XML in about a second, and needs about twice as much memory. Below it nothing is optimised.
MIN_OPTIMIZED_BYTES = 16 * 2**20
_FEATURE_PREFIX = "http://saxon.sf.net/feature/"
_SYNTAX_ERROR_CODE = "XPST0003"
_TERMINATION_ERROR_CODE = "XTMM9000"  # From `xsl:message terminate="yes"`.

type VariableValue = str | bool | int | float


@dataclass(frozen=True, slots=True)
class QueryRequest:
    source: QuerySource
    description_paths: list[Path]
    total_bytes: int
    variables: dict[str, VariableValue]
    returns_locations: bool
    temporary_directory: Path


@dataclass(slots=True)
class QueryResponse:
    encoded_items: list[str] = field(default_factory=list)  # See result_encoder.xqm.
    # (description, temporary file) for each serialised output. The description is None if the output is for all.
    outputs: list[tuple[Path | None, Path]] = field(default_factory=list)
    description_by_document: dict[Path, Path] = field(default_factory=dict)  # By the path that Saxon read.
    message_by_failed_path: dict[Path, str] = field(default_factory=dict)
    messages: list[str] = field(default_factory=list)  # From `xsl:message`.


def run_saxon_job(name: StrPath, request: QueryRequest, progress: ProgressCallback) -> QueryResponse:
    """Run `request`. `name` and `progress` are the unused arguments of every `Job`."""
    if request.source.is_stylesheet:
        return _SaxonRun(request).run_stylesheet()
    is_large = request.total_bytes >= MIN_OPTIMIZED_BYTES
    is_streaming = (
        is_large and not request.source.has_modules and query_rewriting.can_stream_collection(request.source.text)
    )
    if is_large and can_omit_bulk_data(request.source):
        response = _SaxonRun(request, is_streaming=is_streaming, omit_bulk_data=True).run_query()
        texts = (*response.encoded_items, *(path.read_text("utf-8", "replace") for _, path in response.outputs))
        if not any(OMISSION_MARKER in text for text in texts):
            return response
    return _SaxonRun(request, is_streaming=is_streaming).run_query()


class _SaxonRun:
    """A Saxon processor whose default collection is the request's descriptions, and which opens only local files."""

    def __init__(self, request: QueryRequest, *, is_streaming: bool = False, omit_bulk_data: bool = False) -> None:
        import saxonche

        self._request, self._is_streaming, self._response = request, is_streaming, QueryResponse()
        self._saxon_error: Any = saxonche.PySaxonApiError
        self._processor = saxonche.PySaxonProcessor(license=False)
        features = {
            "allowedProtocols": "file",
            "disableXslEvaluate": "true",
            "defaultCollection": self._write_collection_catalog(omit_bulk_data).as_uri(),
        }
        for feature_name, value in features.items():
            self._processor.set_configuration_property(_FEATURE_PREFIX + feature_name, value)

    def _write_collection_catalog(self, omit_bulk_data: bool) -> Path:
        directory = self._request.temporary_directory
        catalog = etree.Element("collection", stable="false" if self._is_streaming else "true")
        for index, path in enumerate(self._request.description_paths):
            try:
                document_path = prepare_document(path, directory / str(index), omit_bulk_data=omit_bulk_data)
            except Mp7genError as error:
                self._response.message_by_failed_path[path] = str(error)
                continue
            self._response.description_by_document[document_path] = path
            etree.SubElement(catalog, "doc", href=document_path.as_uri())
        (directory / "collection.xml").write_bytes(etree.tostring(catalog))
        return directory / "collection.xml"

    def _set_variables(self, executable: Any) -> None:
        """Bind the variables. Text is untyped, so that it is converted to the type that the query declares."""
        for name, value in self._request.variables.items():
            type_name = {bool: "boolean", int: "integer", float: "double"}.get(type(value), "untypedAtomic")
            text = str(value).lower() if isinstance(value, bool) else str(value)
            text = os.fsencode(text).decode(errors="replace") if re.search("[\udc80-\udcff]", text) else text
            executable.set_parameter(name, self._processor.make_atomic_value(type_name, text, encoding="utf-8"))

    def _create_query_processor(self) -> Any:
        query_processor = self._processor.new_xquery_processor()
        query_processor.declare_namespace("mpeg7", profile.NAMESPACE)
        query_processor.declare_namespace("mp7gen", LIBRARY_NAMESPACE)
        query_processor.set_query_base_uri(self._request.source.uri)
        self._set_variables(query_processor)
        return query_processor

    def run_query(self) -> QueryResponse:
        source = self._request.source
        if self._request.returns_locations or not query_rewriting.declares_output_method(source.text):
            encoder = "encode-location" if self._request.returns_locations else "encode-value"
            for body_offset in query_rewriting.list_body_offsets(source.text):
                query = query_rewriting.rewrite_query(
                    source.text, is_streaming=self._is_streaming, body_offset=body_offset, encoder=encoder
                )
                try:
                    items = self._create_query_processor().run_query_to_value(
                        query_text=query.build_text(), encoding="utf-8"
                    )
                except self._saxon_error as error:
                    if _SYNTAX_ERROR_CODE in str(error):
                        continue
                    raise translate_saxon_error(str(error), source, query) from None
                self._response.encoded_items = [item.get_string_value("utf-8") for item in items or ()]
                return self._response
        # The query serialises its own output, or has a syntax error, which is reported for the text without a wrapper.
        query = query_rewriting.rewrite_query(source.text, is_streaming=self._is_streaming)
        output_path = self._request.temporary_directory / "output"
        try:
            self._create_query_processor().run_query_to_file(
                query_text=query.build_text(), encoding="utf-8", output_file_name=str(output_path)
            )
        except self._saxon_error as error:
            raise translate_saxon_error(str(error), source, query) from None
        self._response.outputs.append((None, output_path))
        return self._response

    def run_stylesheet(self) -> QueryResponse:
        """Call the initial template once if there is one. Otherwise transform each description."""
        source = self._request.source
        try:
            executable = self._processor.new_xslt30_processor().compile_stylesheet(
                stylesheet_text=build_main_stylesheet(source.uri)
            )
            self._set_variables(executable)
            executable.set_save_xsl_message(True)
            executable.set_capture_result_documents(True)
            if source.has_initial_template:
                self._transform(executable, None, None)
        except self._saxon_error as error:
            last_messages = self._response.messages[-1:] if _TERMINATION_ERROR_CODE in str(error) else []
            raise OptionError(": ".join([str(translate_saxon_error(str(error), source)), *last_messages])) from None
        if not source.has_initial_template:
            for document_path, description_path in self._response.description_by_document.items():
                try:
                    self._transform(executable, document_path, description_path)
                except self._saxon_error as error:
                    message = f"{format_path(description_path)}: {translate_saxon_error(str(error), source)}"
                    self._response.message_by_failed_path[description_path] = message
        return self._response

    def _transform(self, executable: Any, document_path: Path | None, description_path: Path | None) -> None:
        output_path = self._request.temporary_directory / f"output-{len(self._response.outputs)}"
        try:
            if document_path is None:
                executable.call_template_returning_file(None, output_file=str(output_path))
            else:
                document = self._processor.parse_xml(xml_uri=document_path.as_uri())
                executable.set_global_context_item(xdm_item=document)
                executable.apply_templates_returning_file(xdm_value=document, output_file=str(output_path))
        finally:
            messages = executable.get_xsl_messages() or ()
            self._response.messages += (re.sub(r"\s+", " ", message.get_string_value("utf-8")) for message in messages)
            executable.clear_xsl_messages()
        if executable.get_result_documents():
            raise OptionError(
                f"{self._request.source.name}: xsl:result-document cannot write files; "
                "use --output-directory to write one file for each description"
            )
        output_path.touch()  # Saxon creates no file for an empty result.
        self._response.outputs.append((description_path, output_path))
