"""The metadata formats of the repository. Each is an export format, and so follows the publishing rules."""

from typing import NamedTuple

from lxml import etree

from mp7gen.export.export_format import ExportOptions
from mp7gen.export.registry import EXPORT_FORMATS
from mp7gen.model import Description
from mp7gen.mpeg7 import profile
from mp7gen.publication import PublicationPolicy

SCHEMA_LOCATION_ATTRIBUTE = f"{{{profile.XSI_NAMESPACE}}}schemaLocation"


class MetadataFormat(NamedTuple):
    namespace: str
    schema_url: str
    has_xml_ids: bool = False  # Its records repeat `xs:ID` values, so a valid response has at most one of them.
    needs_segments: bool = True  # If False, a record depends only on the media, the span and the metadata.


# By `metadataPrefix`, which is also the name of the export format.
METADATA_FORMATS = {
    "oai_dc": MetadataFormat(
        "http://www.openarchives.org/OAI/2.0/oai_dc/",
        "http://www.openarchives.org/OAI/2.0/oai_dc.xsd",
        needs_segments=False,
    ),
    "mpeg7": MetadataFormat(
        profile.NAMESPACE,
        "http://standards.iso.org/ittf/PubliclyAvailableStandards/MPEG-7_schema_files/mpeg7-v2.xsd",
        has_xml_ids=True,
    ),
    "pbcore": MetadataFormat(
        "http://www.pbcore.org/PBCore/PBCoreNamespace.html",
        "https://raw.githubusercontent.com/WGBH/PBCore_2.1/master/pbcore-2.1.xsd",
    ),
    "ebucore": MetadataFormat(
        "urn:ebu:metadata-schema:ebucore", "https://www.ebu.ch/metadata/schemas/EBUCore/ebucore.xsd"
    ),
}


def export_record(description: Description, prefix: str, policy: PublicationPolicy) -> bytes:
    """Return the export of `description` in the format `prefix`, or raise `RestrictedVideoError`."""
    export_format = EXPORT_FORMATS[prefix]
    return export_format.render(export_format.build_request(description, None, ExportOptions(policy=policy)))


def render_metadata(description: Description, prefix: str, policy: PublicationPolicy) -> bytes:
    """Return the content of a record's `metadata` element: the export's root element, with its schema's location."""
    root = etree.fromstring(export_record(description, prefix, policy), etree.XMLParser(huge_tree=True))
    metadata_format = METADATA_FORMATS[prefix]
    root.set(SCHEMA_LOCATION_ATTRIBUTE, f"{metadata_format.namespace} {metadata_format.schema_url}")
    return etree.tostring(root, encoding="utf-8")
