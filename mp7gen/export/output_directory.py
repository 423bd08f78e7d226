"""Create the output directory of `clips` and `keyframes`."""

from pathlib import Path

from mp7gen.errors import OptionError
from mp7gen.filesystem.paths import StrPath, format_path, translate_os_errors


def create_output_directory(directory: StrPath) -> None:
    with translate_os_errors(directory):
        if Path(directory).is_file():
            raise OptionError(f"{format_path(directory)}: the output must be a directory, but it is a file")
        Path(directory).mkdir(parents=True, exist_ok=True)
