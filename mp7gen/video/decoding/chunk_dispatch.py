"""Decode chunks on a thread pool, and yield the results in stream order."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from itertools import islice

from mp7gen.video.decoding.chunk_decoder import DecodedChunk
from mp7gen.video.decoding.chunks import Chunk

DecodeFunction = Callable[[Chunk], DecodedChunk]

MAX_THREADS_PER_DECODER = 32
MAX_IN_FLIGHT_BYTES = 1 << 30


def decode_chunks_in_parallel(
    chunks: Iterator[Chunk],
    create_decoder: Callable[[Chunk, int], DecodeFunction],
    pool: Executor,
    *,
    worker_count: int,
    thread_count: int,
    estimate_bytes: Callable[[Chunk], int],
) -> Iterator[tuple[Chunk, DecodedChunk]]:
    """Yield each chunk with its decoded result, in order. `pool` must have `worker_count` threads.

    `create_decoder` is called with a decoder's first chunk and its part of `thread_count`. `estimate_bytes` returns the
    memory that a chunk and its sampled frames will need.
    """
    queued_chunks = deque(islice(chunks, worker_count))
    in_flight: deque[tuple[Chunk, Future[DecodedChunk]]] = deque()
    previous_future = None
    while queued_chunks:
        chunk = queued_chunks[0]
        if chunk.starts_decoder:
            decode_chunk = create_decoder(chunk, _allocate_threads(queued_chunks, worker_count, thread_count))
            previous_future = None
        previous_future = pool.submit(_decode_after_previous, previous_future, decode_chunk, chunk)
        in_flight.append((queued_chunks.popleft(), previous_future))
        queued_chunks.extend(islice(chunks, 1))
        while in_flight and (
            not queued_chunks
            or len(in_flight) > 2 * worker_count
            or in_flight[0][1].done()
            or sum(estimate_bytes(chunk) for chunk, _ in in_flight) > MAX_IN_FLIGHT_BYTES
        ):
            chunk, future = in_flight.popleft()
            yield chunk, future.result()


def _allocate_threads(queued_chunks: deque[Chunk], worker_count: int, thread_count: int) -> int:
    """Return the thread count for the decoder of `queued_chunks[0]`.

    Threads inside a decoder are less efficient than parallel decoders, so they only fill the cores that those leave
    idle.
    """
    chunk = queued_chunks[0]
    queued_packet_count = sum(len(queued_chunk.packets) for queued_chunk in queued_chunks)
    packet_fraction = len(chunk.packets) / max(queued_packet_count, 1) if chunk.ends_decoder else 1
    return min(max(int(thread_count * packet_fraction + 0.4), thread_count // worker_count), MAX_THREADS_PER_DECODER)


def _decode_after_previous(
    previous_future: Future[DecodedChunk] | None, decode_chunk: DecodeFunction, chunk: Chunk
) -> DecodedChunk:
    """Wait for `previous_future`, which uses the same decoder, and then decode `chunk`."""
    if previous_future:
        previous_future.result()
    return decode_chunk(chunk)
