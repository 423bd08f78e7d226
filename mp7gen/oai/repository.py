"""Answer the six verbs of OAI-PMH 2.0 for one store."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from mp7gen.errors import Mp7genError
from mp7gen.mpeg7.document import read_xml_bytes
from mp7gen.oai.catalog_entries import CatalogEntry, read_catalog_entries
from mp7gen.oai.metadata_formats import METADATA_FORMATS, render_metadata
from mp7gen.oai.repository_options import RepositoryOptions
from mp7gen.oai.request_arguments import ListQuery, ProtocolError, format_datestamp, parse_arguments
from mp7gen.oai.response_xml import render_element, render_header, render_response
from mp7gen.oai.store_scanner import DescriptionFile, StoreScan, StoreScanner
from mp7gen.store.store_paths import compute_digest
from mp7gen.store.stored_xml import parse_description

MAX_PAGE_ITEMS = 100
MAX_PAGE_BYTES = 4 << 20  # A response ends with the record that reaches this size.
MAX_PAGE_PARSED_BYTES = 32 << 20  # Likewise for the descriptions that it parses, which takes a few seconds.
_URI_PATTERN = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:(?!//)([A-Za-z0-9_.!~*'();/?:@&=+$,-]|%[0-9A-Fa-f]{2})+")


class Repository:
    """The OAI-PMH repository of `store`. It applies the publishing rules itself, whatever kind of server uses it."""

    def __init__(self, store: Path, options: RepositoryOptions) -> None:
        self._store, self._options = store, options
        self._identifier_prefix = f"oai:{options.namespace}:"
        self.scanner = StoreScanner(store, options)

    def close(self) -> None:
        self.scanner.background_reader.close()

    def answer_request(self, pairs: Sequence[tuple[str, str]], base_url: str) -> bytes:
        """Return the XML response to the request with the (name, value) `pairs`, which was sent to `base_url`."""
        # A list can have one response for each record, so a scan for each response would take quadratic time.
        # Reusing a scan reveals nothing, because each record is read again under the publishing rules.
        is_continuation = ("verb", "ListRecords") in pairs and "resumptionToken" in dict(pairs)
        scan = (is_continuation and self.scanner.get_recent_scan()) or self.scanner.scan_store()
        arguments: dict[str, str] = {}
        try:
            arguments = parse_arguments(pairs)
            body = render_element(arguments["verb"], *self._answer_verb(scan, arguments, base_url))
        except ProtocolError as error:
            body = render_element("error", str(error), code=error.code)
            if error.code == "badArgument":  # The protocol forbids repeating the arguments.
                arguments = {}
            elif not _URI_PATTERN.fullmatch(arguments.get("identifier", "")):  # Its schema allows only a URI.
                arguments.pop("identifier", None)
        return render_response(scan.scan_time, base_url, arguments, body)

    def _answer_verb(self, scan: StoreScan, arguments: Mapping[str, str], base_url: str) -> list[bytes]:
        match arguments["verb"]:
            case "Identify":
                return self._identify_repository(scan, base_url)
            case "ListMetadataFormats":
                return self._list_metadata_formats(scan, arguments.get("identifier"))
            case "ListSets":
                if "resumptionToken" in arguments:
                    raise ProtocolError("badResumptionToken", "ListSets has one response, and no resumptionToken")
                return self._list_sets(scan)
            case "GetRecord":
                _require_format(arguments["metadataPrefix"])
                local_identifier = self._resolve_identifier(scan, arguments["identifier"])
                return list(self._iter_records(scan, [local_identifier], arguments["metadataPrefix"]))
            case verb:
                return self._list_items(scan, ListQuery.from_arguments(arguments), has_records=verb == "ListRecords")

    def _identify_repository(self, scan: StoreScan, base_url: str) -> list[bytes]:
        earliest_time = min((item.datestamp for item in scan.history.items.values()), default=scan.scan_time)
        text_by_tag = {
            "repositoryName": self._options.name,
            "baseURL": base_url,
            "protocolVersion": "2.0",
            "adminEmail": self._options.admin_email,
            "earliestDatestamp": format_datestamp(earliest_time),
            "deletedRecord": "persistent",
            "granularity": "YYYY-MM-DDThh:mm:ssZ",
        }
        return [render_element(tag, text) for tag, text in text_by_tag.items()]

    def _list_metadata_formats(self, scan: StoreScan, identifier: str | None) -> list[bytes]:
        if identifier and scan.history.items[self._resolve_identifier(scan, identifier)].is_deleted:
            raise ProtocolError("noMetadataFormats", "the item is deleted")
        return [
            render_element(
                "metadataFormat",
                render_element("metadataPrefix", prefix),
                render_element("schema", metadata_format.schema_url),
                render_element("metadataNamespace", metadata_format.namespace),
            )
            for prefix, metadata_format in METADATA_FORMATS.items()
        ]

    def _list_sets(self, scan: StoreScan) -> list[bytes]:
        return [
            render_element("set", render_element("setSpec", spec), render_element("setName", name))
            for spec, name in sorted(self._require_sets(scan).items())
        ]

    def _require_sets(self, scan: StoreScan) -> dict[str, str]:
        """Return the name of each set by its `setSpec`, or raise `noSetHierarchy` if there is none."""
        pairs = {pair for item in scan.history.items.values() for pair in item.set_names.items()}
        if not pairs:
            raise ProtocolError("noSetHierarchy", f"no item has the field {self._options.set_field!r}")
        return dict(sorted(pairs, reverse=True))  # Of several spellings, the first in sorted order is kept.

    def _list_items(self, scan: StoreScan, query: ListQuery, *, has_records: bool) -> list[bytes]:
        """Return the records or headers of one response, and its resumption token."""
        identifiers, elements, byte_count = self._select_identifiers(scan, query), list[bytes](), 0
        page_identifiers = identifiers[:MAX_PAGE_ITEMS]
        headers = (render_header(self._identifier_prefix + item, scan.history.items[item]) for item in page_identifiers)
        for element in self._iter_records(scan, page_identifiers, query.prefix) if has_records else headers:
            elements.append(element)
            byte_count += len(element)
            if byte_count >= MAX_PAGE_BYTES:
                break
        token, item_count = "", len(elements)
        if item_count < len(identifiers):
            next_query = query._replace(next_identifier=identifiers[item_count], cursor=query.cursor + item_count)
            token = next_query.encode_token()
        if token or query.cursor:  # An empty token ends a list of several responses.
            list_size = query.cursor + len(identifiers)
            elements.append(render_element("resumptionToken", token, completeListSize=list_size, cursor=query.cursor))
        return elements

    def _select_identifiers(self, scan: StoreScan, query: ListQuery) -> list[str]:
        """Return the sorted local identifiers of the rest of the list. There is at least one."""
        items = scan.history.items
        if query.cursor:
            if query.prefix not in METADATA_FORMATS or query.next_identifier not in items:
                raise ProtocolError("badResumptionToken", "resumptionToken was not issued by this repository")
        else:
            _require_format(query.prefix)
            if query.set_spec:
                self._require_sets(scan)
        identifiers = sorted(
            identifier
            for identifier, item in items.items()
            if identifier >= query.next_identifier and query.matches_item(item)
        )
        if not identifiers and not query.cursor:
            raise ProtocolError("noRecordsMatch", "no item matches from, until and set")
        # All the remaining items may have changed and left the selection. A response cannot be empty, and an error
        # would abort the harvest. The protocol allows a list to include an item that changed during the harvest.
        return identifiers or [query.next_identifier]

    def _resolve_identifier(self, scan: StoreScan, identifier: str) -> str:
        """Return the local part of `identifier`, or raise `idDoesNotExist`."""
        local_identifier = identifier.removeprefix(self._identifier_prefix)
        if local_identifier == identifier or local_identifier not in scan.history.items:
            raise ProtocolError("idDoesNotExist", "no item has this identifier")
        return local_identifier

    def _iter_records(self, scan: StoreScan, local_identifiers: list[str], prefix: str) -> Iterator[bytes]:
        """Yield the records of as many of `local_identifiers` as one response may have, and at least one."""
        metadata_format, items = METADATA_FORMATS[prefix], scan.history.items
        files = {item: scan.file_by_identifier[item] for item in local_identifiers if not items[item].is_deleted}
        catalog_names = [] if metadata_format.needs_segments else [file.name for file in files.values()]
        entry_by_name, parsed_bytes = read_catalog_entries(self._store, catalog_names), 0
        for local_identifier in local_identifiers:
            file, item = files.get(local_identifier), items[local_identifier]
            metadata = self._read_metadata(scan, file, entry_by_name.get(file.name), prefix) if file else None
            identifier = self._identifier_prefix + local_identifier
            if metadata is None:
                yield render_element("record", render_header(identifier, item._replace(content_digest=None)))
            else:
                yield render_element("record", render_header(identifier, item), render_element("metadata", metadata))
            if file and file.name not in entry_by_name:
                parsed_bytes += file.file_stat.st_size
                if metadata_format.has_xml_ids or parsed_bytes >= MAX_PAGE_PARSED_BYTES:
                    return

    def _read_metadata(
        self, scan: StoreScan, file: DescriptionFile, entry: CatalogEntry | None, prefix: str
    ) -> bytes | None:
        """Return the item's metadata, or None if it has been restricted, corrupted or removed since `scan`.

        The file is parsed only if there is no `entry`.
        """
        path, metadata, file_digest = self._store / file.name, None, None
        with suppress(Mp7genError):
            if entry is None:
                xml = read_xml_bytes(path)
                entry = CatalogEntry(compute_digest(xml).hex(), parse_description(xml, path))
            metadata, file_digest = render_metadata(entry.description, prefix, self._options.policy), entry.file_digest
        if file_digest != scan.history.files[file.key].file_digest:
            self.scanner.invalidate_item(file)
        return metadata


def _require_format(prefix: str) -> None:
    if prefix not in METADATA_FORMATS:
        raise ProtocolError(
            "cannotDisseminateFormat", f"metadataPrefix must be one of {', '.join(METADATA_FORMATS)}, got {prefix!r}"
        )
