"""Makes the synthetic travel-booking corpus in `demo/`. Needs eSpeak NG.

    uv run python resources/make_demo.py

Each speaker is a different synthetic voice with its own accent, pace, pitch, telephone line and
background noise. No voice is in two splits.
"""

import io
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import signal

Wave = NDArray[np.float64]

FOLDER = Path(__file__).parent / "demo"
RATE = 8000
SPEAKERS = {"train": 44, "dev": 11, "test": 11}
CALLS_PER_SPEAKER = 12
SIGNAL_TO_NOISE_DB = (3, 14)
ACCENTS = ["en-us", "en-us", "en-us", "en-us-nyc", "en-gb", "en-gb-scotland", "en-029"]
VOICES = """m1 m2 m3 m4 m5 m6 m7 m8 f1 f2 f3 f4 f5 klatt klatt2 klatt3 klatt4 Alex Alicia Andrea
    Andy Annie Denis Diogo Gene Gene2 Henrique Hugo Jacky Lee Marco Mario Michael Mike Nguyen Storm
    adam anika antonio aunty belinda benjamin boris caleb david ed edward edward2 grandma grandpa
    gustave iven iven2 iven3 john kaukovalta linda marcelo max michel miguel norbert pablo paul
    pedro quincy rob robert sandro shelby steph steph2 travis victor zac""".split()  # noqa: SIM905

# Each rule lists its choices; a word in capitals stands for another rule.
GRAMMAR = {
    "CALL": "WANT to GO ROUTE|WANT to GO to CITY WHEN|WANT a TRIP ROUTE|ASK FLIGHTS ROUTE"
    "|ASK FLIGHTS to CITY WHEN|ROUTE WHEN|REPLY LEAVING WHEN|REPLY ACTION flight DIGIT DIGIT DIGIT"
    "|my code is LETTER LETTER DIGIT DIGIT LETTER|my number is DIGIT DIGIT DIGIT DIGIT DIGIT"
    "|WANT a EXTRA in CITY for FEW nights|FEW tickets to CITY under PRICE dollars"
    "|is there a TRIP at HOUR MINUTE|REPLY a SEAT seat in row PRICE|LEAVING CITY at HOUR MINUTE",
    "WANT": "i want|i need|i would like|we want|we need|we would like",
    "GO": "fly|go|travel|get",
    "ROUTE": "from CITY to CITY|to CITY from CITY",
    "TRIP": "flight|ticket|cheap flight|late flight|direct flight|round trip|train",
    "ASK": "show me|list|find|are there|what are the",
    "FLIGHTS": "flights|fares|trains|morning flights|cheap fares",
    "REPLY": "yes|no|okay|sorry|thanks|please",
    "LEAVING": "leaving|arriving|returning",
    "WHEN": "on DAY|next DAY|DAY PART|on MONTH DATE|tomorrow PART|today",
    "DAY": "monday|tuesday|wednesday|thursday|friday|saturday|sunday",
    "PART": "morning|afternoon|evening|night",
    "MONTH": "january|march|april|may|june|july|august|september|november|december",
    "DATE": "first|second|third|fourth|fifth|sixth|ninth|tenth|twelfth|fifteenth|sixteenth",
    "CITY": "boston|austin|houston|dallas|denver|dover|newark|new york|portland|oakland|auckland"
    "|london|lisbon|paris|rome|nome|berlin|dublin|miami|seattle|chicago|toronto|orlando|reno"
    "|leeds|nice|perth|bern|oslo|cairo",
    "ACTION": "cancel|change|book|hold",
    "EXTRA": "hotel|motel|room|car|van",
    "SEAT": "window|middle|front|quiet",
    "DIGIT": "zero|one|two|three|four|five|six|seven|eight|nine",
    "FEW": "two|three|four|five|six",
    "HOUR": "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve",
    "MINUTE": "fifteen|fifty|thirteen|thirty|fourteen|forty|twenty|ten",
    "PRICE": "thirteen|thirty|fourteen|forty|fifteen|fifty|sixteen|sixty|nineteen|ninety",
    "LETTER": "b|c|d|e|f|g|j|k|l|m|n|p|s|t|v|x",
}


@dataclass(frozen=True)
class Speaker:
    name: str
    voice: str
    seed: int


def expand(rule: str, rng: Generator) -> list[str]:
    choice = str(rng.choice(GRAMMAR[rule].split("|")))
    parts = (expand(word, rng) if word in GRAMMAR else [word] for word in choice.split())
    return [word for part in parts for word in part]


def espeak(*arguments: object) -> bytes:
    command = ["espeak-ng", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True).stdout


def pronounce(word: str) -> str:
    phones = espeak("-v", "en-us", "-q", "--ipa", "--sep= ", word).decode()
    return " ".join(re.sub("[\u02c8\u02cc]", "", phones).split())  # without stress marks


def speak(words: list[str], voice: str, pace: float, pitch: float) -> Wave:
    wav = espeak("-v", voice, "-s", int(pace), "-p", int(pitch), "-z", "--stdout", " ".join(words))
    wave, rate = soundfile.read(io.BytesIO(wav))
    return np.asarray(soxr.resample(wave, rate, RATE))


def over_the_telephone(wave: Wave, tilt: float, noise_db: float, rng: Generator) -> Wave:
    """Add a pause at each end and coloured noise, and keep 300–3400 Hz."""
    wave = signal.lfilter([1, tilt], 1, wave)
    level = wave.std()
    wave = np.pad(wave, tuple(rng.integers(RATE // 10, RATE // 4, size=2)))
    noise = signal.lfilter([1], [1, -rng.uniform(0, 0.9)], rng.normal(size=len(wave)))
    wave += noise * level / noise.std() * 10 ** (-noise_db / 20)
    wave = signal.sosfilt(signal.butter(4, (300, 3400), "bandpass", fs=RATE, output="sos"), wave)
    return np.asarray(wave * rng.uniform(0.3, 0.8) / np.abs(wave).max())


def record(speaker: Speaker) -> dict[str, list[str]]:
    """Write one speaker's calls, and return each one's words by its file id."""
    rng = np.random.default_rng(speaker.seed)
    voice = f"{rng.choice(ACCENTS)}+{speaker.voice}"
    pace, pitch, tilt = rng.uniform(150, 200), rng.uniform(35, 65), rng.uniform(-0.6, 0.4)
    (FOLDER / "wav" / speaker.name).mkdir(parents=True)
    calls = {}
    for number in range(CALLS_PER_SPEAKER):
        file_id = f"{speaker.name}/{speaker.name}-{number:02}"
        calls[file_id] = words = expand("CALL", rng)
        wave = speak(words, voice, pace * rng.uniform(0.92, 1.08), pitch + rng.uniform(-6, 6))
        wave = over_the_telephone(wave, tilt, rng.uniform(*SIGNAL_TO_NOISE_DB), rng)
        path = FOLDER / "wav" / f"{file_id}.ogg"
        soundfile.write(path, wave, RATE, subtype="OPUS", compression_level=0.985)
    return calls


def write_lines(name: str, lines: list[str]) -> None:
    (FOLDER / "etc" / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")


def main() -> None:
    for made in ("wav", "etc"):
        shutil.rmtree(FOLDER / made, ignore_errors=True)
        (FOLDER / made).mkdir(parents=True)
    voices = enumerate(np.random.default_rng(0).permutation(VOICES))
    for split, count in SPEAKERS.items():
        chosen = [next(voices) for _ in range(count)]
        speakers = [Speaker(f"voice{number:02}", voice, number) for number, voice in chosen]
        with ThreadPoolExecutor() as pool:
            calls = {key: words for own in pool.map(record, speakers) for key, words in own.items()}
        write_lines(f"travel_{split}.fileids", list(calls))
        write_lines(
            f"travel_{split}.transcription",
            [f"<s> {' '.join(words)} </s> ({Path(key).name})" for key, words in calls.items()],
        )
    words = {word for rule in GRAMMAR.values() for word in re.findall("[a-z]+", rule)}
    write_lines("travel.dic", [f"{word} {pronounce(word)}" for word in sorted(words)])


if __name__ == "__main__":
    main()
