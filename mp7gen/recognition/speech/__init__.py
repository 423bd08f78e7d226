"""The `speech` pass: a timed transcript from a Whisper model."""
