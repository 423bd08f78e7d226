"""Decode a video on every core with mp7gen's fastest settings, and discard the frames.

    python benchmarks/bare_decoding.py VIDEO

Nothing is hashed, scaled or analysed, and audio is ignored. This is the lower bound on the time of `describe`
without `--skip-frames`. With `--hash`, the SHA-256 is computed too, as `describe` must.
"""

import argparse
from math import prod

from mp7gen.model import ANALYSIS_FRAME_SIZE
from mp7gen.parallel.threads import count_usable_cores, open_thread_map
from mp7gen.video.decoding.chunks import compute_min_split_ticks, split_into_chunks
from mp7gen.video.decoding.decoder_factory import DecoderFactory, decode_packet
from mp7gen.video.demuxer import Demuxer


def decode_and_discard(job) -> None:
    codec, packets = job
    for packet in packets:
        decode_packet(codec, packet)
    decode_packet(codec, None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("video")
    parser.add_argument("--undivided", action="store_true", help="use one multithreaded decoder instead of chunks")
    parser.add_argument("--hash", action="store_true", help="also compute the SHA-256 of the video")
    arguments = parser.parse_args()
    with (
        Demuxer(arguments.video, compute_hash=arguments.hash) as video,
        open_thread_map(count_usable_cores()) as parallel_map,
    ):
        decoders = DecoderFactory(video.stream, ANALYSIS_FRAME_SIZE)
        min_split_ticks = compute_min_split_ticks(video.stream)
        if min_split_ticks is None or arguments.undivided:
            decode_and_discard((decoders.create_decoder(count_usable_cores()), video.iter_packets()))
        else:
            chunks = split_into_chunks(video.iter_packets(), min_split_ticks, prod(video.stored_size))
            list(parallel_map(decode_and_discard, ((decoders.create_decoder(1), chunk.packets) for chunk in chunks)))
        if arguments.hash:
            print(video.file.compute_sha256())


if __name__ == "__main__":
    main()
