"""The markers that the tests plant in private data, and the search for them."""

COLUMN_MARKER, RESTRICTED_MARKER, DIRECTORY_MARKER = "zqcolumn", "zqrestricted", "zqdirectory"
ALL_MARKERS = {COLUMN_MARKER, RESTRICTED_MARKER, DIRECTORY_MARKER}
STORED_NAMES = {
    "public": f"{DIRECTORY_MARKER}/tour.mp4 ({DIRECTORY_MARKER}).xml",
    "audio": f"{DIRECTORY_MARKER}/interview.wav.xml",
    "restricted": "closed.mp4.xml",
    "offline": f"lost.mp4 ({DIRECTORY_MARKER}).xml",
}


def find_markers(data):
    return {marker for marker in ALL_MARKERS if marker.encode() in data.lower()}


def find_markers_in_directory(directory):
    """Return the markers in the names and the content of the files below `directory`."""
    names = [str(path.relative_to(directory)).encode() for path in directory.rglob("*")]
    return find_markers(b"\n".join([*names, *(path.read_bytes() for path in directory.rglob("*") if path.is_file())]))
