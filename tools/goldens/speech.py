"""Speaks the texts in models/audio/testdata into the clips beside them. Needs espeak-ng and sox.

    python3 -m tools.goldens.speech

Versions of espeak-ng sound different, so afterwards remake every golden that uses the clips.
"""

import subprocess
from pathlib import Path

FOLDER = Path("models/audio/testdata")
WORDS_PER_MINUTE = 150
# Each clip's voice and sox's compression setting, chosen so that whisper-tiny understands it. At
# the lowest Vorbis quality, it repeats an invented phrase.
CLIPS = {"short.flac": ("en-gb-x-rp", "8"), "long.ogg": ("en-us", "2")}


def main() -> None:
    for name, (accent, compression) in CLIPS.items():
        clip = FOLDER / name
        voice = ["-v", accent, "-s", str(WORDS_PER_MINUTE)]
        wav = subprocess.check_output(
            ["espeak-ng", *voice, "--stdout", "-f", clip.with_suffix(".txt")]
        )
        # -R and -D turn off what is random: the stream's serial number, and dither.
        source = ["-R", "-D", "-V1", "-t", "wav", "-"]
        effects = ["gain", "-3", "rate", "16000"]
        subprocess.run(["sox", *source, "-C", compression, clip, *effects], input=wav, check=True)


if __name__ == "__main__":
    main()
