"""Load XML schemas, mp7gen's or a user's, from local files only."""

import re
from pathlib import Path

from lxml import etree

from mp7gen.errors import OptionError
from mp7gen.filesystem.paths import StrPath, format_path
from mp7gen.filesystem.uris import parse_uri_path
from mp7gen.mpeg7.document import parse_xml

_PACKAGE_DIRECTORY = Path(__file__).parent.parent
# The directory is inside the package in a wheel, and next to the package in a source checkout.
SCHEMA_DIRECTORY = next(
    directory
    for directory in (_PACKAGE_DIRECTORY / "schemas", _PACKAGE_DIRECTORY.parent / "schemas")
    if directory.is_dir()
)
PROFILE_SCHEMA_PATH = SCHEMA_DIRECTORY / "mp7gen.xsd"


class UnsupportedSchemaError(OptionError):
    """libxml2 cannot compile a schema, because the schema is invalid or uses XSD 1.1."""


def load_schema(path: StrPath = PROFILE_SCHEMA_PATH) -> etree.XMLSchema:
    """Compile the schema at `path`. The result is not cached, because threads must not share its error log."""
    resolver = _LocalFileResolver(Path(path).absolute().parent)
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    parser.resolvers.add(resolver)
    root = etree.fromstring(etree.tostring(parse_xml(path)), parser, base_url=Path(path).absolute().as_uri())
    try:
        schema = etree.XMLSchema(root)
    except etree.XMLSchemaParseError as error:
        error_class = OptionError if resolver.error_message else UnsupportedSchemaError
        cause = resolver.error_message or clean_error_message(str(error))
        raise error_class(f"{format_path(path)}: not a usable XML schema: {cause}") from error
    if resolver.error_message:
        raise OptionError(f"{format_path(path)}: not a usable XML schema: {resolver.error_message}")
    return schema


def resolve_schema_location(url: str, directory: Path) -> Path:
    """Return the local file to load for a schema's import or include of `url`.

    A remote URL resolves to the file of the same name in `directory`. `xml.xsd` falls back to the bundled copy.
    """
    file_name, local_path = url.rpartition("/")[2], parse_uri_path(url)
    if file_name == "xml.xsd" and not (local_path and local_path.is_file()):
        return SCHEMA_DIRECTORY / file_name
    return local_path or directory / file_name


def clean_error_message(message: str) -> str:
    """Return a validator's `message` on one line, without namespaces and with long values truncated."""
    message = re.sub(r"\{(?:urn|http):[^{}]*\}|\[facet '\w+'\] ", "", " ".join(message.split()))
    return re.sub(r"'([^']{100})[^']{4,}'(?= is| has)", r"'\1...'", message)


class _LocalFileResolver(etree.Resolver):
    """Resolve every import and include locally, so that libxml2 never opens a file or URL itself."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.error_message: str | None = None

    def resolve(self, url, public_id, context):  # type: ignore[no-untyped-def]
        path = resolve_schema_location(url, self.directory)
        try:
            return self.resolve_string(etree.tostring(parse_xml(path)), context, base_url=path.absolute().as_uri())
        except (OSError, ValueError) as error:
            remote_message = f"it imports {url}, and mp7gen downloads no schemas; put a copy in the same directory"
            self.error_message = str(error) if parse_uri_path(url) else remote_message
            return self.resolve_string(b"<missing/>", context)
