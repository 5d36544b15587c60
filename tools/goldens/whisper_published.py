"""Writes what transformers makes of the spoken clips with openai/whisper-tiny.

tools/oracle -m tools.goldens.whisper_published
"""

from tools.goldens.whisper_cases import TESTDATA, Case, transcribe, write_goldens

MODEL = "openai/whisper-tiny"
CASES = [
    Case("default"),
    Case("translate", language="German", task="translate"),
    Case("prompt_and_beams", prompt="Timetable: 7 o'clock.", num_beams=3),
    Case("timestamps", timestamps=True, token_timestamps=True),
    Case("long", clip="long.ogg"),
]


def main() -> None:
    write_goldens(TESTDATA / "published.json", {MODEL: [transcribe(MODEL, case) for case in CASES]})


if __name__ == "__main__":
    main()
