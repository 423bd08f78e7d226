"""Make bulletin.mp4: a title card and three shots of the tour, with a commentary and a caption.

    pip install piper-tts huggingface-hub
    python samples/make_bulletin.py

The voice is synthetic: Piper's en_US-ljspeech-medium, which was trained on recordings in the public domain.
"""

import json
from pathlib import Path

import av
import cv2
import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperVoice

SAMPLES_DIRECTORY, FPS = Path(__file__).parent, 25
VOICE_MODEL_FILE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
TITLE, TITLE_FRAMES = ("THE WEEK", "IN PICTURES"), 50
SHOTS = {"a rocket": (92, 164), "a cup of coffee": (440, 507), "a cat": (594, 662)}  # frames of the tour
CAPTION = 70, 120, "Cape Canaveral, Florida"  # frames of the bulletin
COMMENTARY_LINES = (
    (2.2, "The rocket is ready for launch."),
    (5.1, "The engineers stop for coffee."),
    (7.8, "And the cat has seen it all before."),
)


def draw_text(image: np.ndarray, text: str, position: tuple[int, int], scale: float) -> None:
    cv2.putText(image, text, position, cv2.FONT_HERSHEY_SIMPLEX, scale, (255, 255, 255), 2, cv2.LINE_AA)


def render_frames() -> list[np.ndarray]:
    with av.open(SAMPLES_DIRECTORY / "tour.mp4") as file:
        tour_frames = [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]
    title_card = np.full_like(tour_frames[0], (20, 30, 70))
    for text, position in zip(TITLE, ((150, 120), (120, 170)), strict=True):
        draw_text(title_card, text, position, 1.2)
    frames = [title_card] * TITLE_FRAMES + [
        image for start_frame, end_frame in SHOTS.values() for image in tour_frames[start_frame:end_frame]
    ]
    for image in frames[CAPTION[0] : CAPTION[1]]:
        image[215:250] //= 3
        draw_text(image, CAPTION[2], (20, 240), 0.7)
    return frames


def synthesize_commentary(duration_seconds: float) -> tuple[np.ndarray, int, list]:
    """Return the audio samples, their sample rate, and [start, end, text] for each line."""
    voice = PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", name) for name in (VOICE_MODEL_FILE, f"{VOICE_MODEL_FILE}.json"))
    )
    sample_rate, cues = voice.config.sample_rate, []
    samples = np.zeros(round(duration_seconds * sample_rate), np.float32)
    for start, text in COMMENTARY_LINES:
        line_samples = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text)])
        samples[round(start * sample_rate) :][: len(line_samples)] = 0.7 * line_samples
        cues.append([start, round(start + len(line_samples) / sample_rate, 2), text])
    return samples, sample_rate, cues


def main() -> None:
    frames = render_frames()
    samples, sample_rate, speech = synthesize_commentary(len(frames) / FPS)
    with av.open(SAMPLES_DIRECTORY / "bulletin.mp4", "w", options={"movflags": "faststart"}) as file:
        video = file.add_stream("libx264", FPS, {"crf": "28"}, width=frames[0].shape[1], height=frames[0].shape[0])
        audio = file.add_stream("aac", sample_rate, layout="mono", bit_rate=32_000)
        for frame in (*(av.VideoFrame.from_ndarray(image, "rgb24") for image in frames), None):
            file.mux(video.encode(frame))
        audio_frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        audio_frame.sample_rate, audio_frame.pts = sample_rate, 0
        file.mux([*audio.encode(audio_frame), *audio.encode(None)])
    shot_boundaries = (
        TITLE_FRAMES + np.cumsum([0, *(end_frame - start_frame for start_frame, end_frame in SHOTS.values())])
    ) / FPS
    ground_truth = {
        "labelled_by": "construction",
        "speech": speech,
        "writing": [[0, TITLE_FRAMES / FPS, "\n".join(TITLE)], [CAPTION[0] / FPS, CAPTION[1] / FPS, CAPTION[2]]],
        "shows": [[*shot_boundaries[index : index + 2].tolist(), subject] for index, subject in enumerate(SHOTS)],
    }
    (SAMPLES_DIRECTORY / "bulletin.mp4.truth.json").write_text(json.dumps(ground_truth) + "\n")


if __name__ == "__main__":
    main()
