"""Test that `Demuxer` releases what it opened."""

import pytest

from mp7gen.errors import OptionError
from mp7gen.video import demuxer, packet_reader
from mp7gen.video.sources.container_opening import open_container
from tests import synthetic_video


def test_container_is_closed_if_stream_selection_fails(tmp_path, monkeypatch):
    path = synthetic_video.write_video(tmp_path / "film.mp4", synthetic_video.make_shot_frames(1, 2))
    containers = []

    def open_and_record_container(source, file):
        containers.append(open_container(source, file))
        return containers[-1]

    monkeypatch.setattr(packet_reader, "open_container", open_and_record_container)
    with pytest.raises(OptionError):
        demuxer.Demuxer(path, stream=5)
    with pytest.raises(Exception, match="not open"):
        next(containers[0].demux())
