"""The reference pipelines for `recognition.py`. Each runs its model on the whole video, as its documentation shows.

    python benchmarks/recognition_plain.py pictures|speech|writing VIDEO

It needs the `ffmpeg` program, and `torch transformers pillow sentencepiece` or, for writing, `rapidocr onnxruntime`.
"""

import argparse
import os
import subprocess

import numpy as np


def decode_with_ffmpeg(video: str, *options: str) -> bytes:
    return subprocess.check_output(["ffmpeg", "-v", "error", "-i", video, *options, "-"])


def sample_frames(video: str) -> np.ndarray:
    """Return one RGB frame per second, shape (frames, height, width, 3)."""
    probe_command = "ffprobe -v error -select_streams v:0 -show_entries stream=width,height -of csv=p=0"
    width, height = map(
        int, subprocess.check_output([*probe_command.split(), video], text=True).split()[0].split(",")[:2]
    )
    data = decode_with_ffmpeg(video, "-vf", "fps=1", "-pix_fmt", "rgb24", "-f", "rawvideo")
    return np.frombuffer(data, np.uint8).reshape(-1, height, width, 3)


def run_image_embedding(video: str) -> None:
    import torch
    from transformers import SiglipImageProcessor, SiglipVisionModel

    name = "google/siglip-base-patch16-224"
    processor, model = SiglipImageProcessor.from_pretrained(name), SiglipVisionModel.from_pretrained(name)
    frames = sample_frames(video)
    with torch.inference_mode():
        for batch_start in range(0, len(frames), 8):
            model(**processor(list(frames[batch_start : batch_start + 8]), return_tensors="pt"))


def run_speech_recognition(video: str) -> None:
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    name = "openai/whisper-base"
    processor, model = WhisperProcessor.from_pretrained(name), WhisperForConditionalGeneration.from_pretrained(name)
    samples = np.frombuffer(decode_with_ffmpeg(video, "-vn", "-ac", "1", "-ar", "16000", "-f", "f32le"), np.float32)
    long_form_options = {"truncation": False, "padding": "longest", "return_attention_mask": True}
    inputs = processor(samples, sampling_rate=16000, return_tensors="pt", **long_form_options)
    print(*processor.batch_decode(model.generate(**inputs, language="en", return_timestamps=True), True))


def run_ocr(video: str) -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import RapidOCR

    engine = RapidOCR()
    for rgb in sample_frames(video):
        print(engine(rgb[..., ::-1].copy()).txts)


PIPELINES_BY_PASS = {"pictures": run_image_embedding, "speech": run_speech_recognition, "writing": run_ocr}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pass_name", choices=PIPELINES_BY_PASS)
    parser.add_argument("video")
    arguments = parser.parse_args()
    PIPELINES_BY_PASS[arguments.pass_name](arguments.video)


if __name__ == "__main__":
    main()
