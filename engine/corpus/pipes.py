"""Understanding the commands in Kaldi's wav.scp and Lhotse's manifests. None is ever run."""

import re
import shlex
from pathlib import PurePosixPath

# Options that take a value, and those that would change what is heard, for each known program.
_TAKES_A_VALUE = {
    "cat": "",
    "flac": "",
    "sph2pipe": "-f -c -h",
    "sox": "-t -r -b -c -e --type --rate --bits --channels --encoding --endian",
    "ffmpeg": "-i -f -ar -ac -ab -acodec -c:a -b:a -v -loglevel -threads -sample_fmt -map_channel",
}
_CHANGES_THE_SOUND = {
    "flac": r"--(skip|until|cue).*",
    "sph2pipe": r"-[ts].*",
    "sox": r"-n|--null|-m|-M|--combine.*",
    "ffmpeg": r"-(ss|sseof|t|to|af|map|filter.*|lavfi)",
}
_HARMLESS_EFFECT = re.compile(r"rate|channels|dither|gain|norm|vol|-?[\d.]+(k|dB)?|-[a-z]")


def file_of_command(command: str) -> tuple[str, int | None]:
    """Return the file that a command only decodes, and the channel that it picks, from 0.

    Raises ValueError for a command that does anything else.
    """
    if special := re.search(r"[;&`<>]|\$\(", re.sub(r"2> ?/dev/null|'[^']*'", "", command)):
        raise ValueError(f"commands are never run, and this one uses the shell's {special[0]}")
    stages = [
        _understood(shlex.split(stage.replace("\\ ", "\0").replace("\\", "/")))
        for stage in re.sub(r"2> ?/dev/null", "", command).strip().rstrip("|").split("|")
    ]
    (files, _), *later = stages
    if len(files) != 1 or any(files for files, _ in later):
        raise ValueError("commands are never run, and this one does not decode just one file")
    channels = [channel for _, channel in stages if channel is not None]
    return files[0].replace("\0", " "), channels[0] if channels else None


def _understood(words: list[str]) -> tuple[list[str], int | None]:
    program = PurePosixPath(words[0]).name.removesuffix(".exe") if words else "nothing"
    if program not in _TAKES_A_VALUE:
        raise ValueError(
            f"commands are never run, and {program} is not one whose file can be read directly "
            f"({', '.join(_TAKES_A_VALUE)}); write its output to WAV files"
        )
    options: dict[str, str] = {}
    plain: list[str] = []
    rest = iter(words[1:])
    for word in rest:
        if re.fullmatch(_CHANGES_THE_SOUND.get(program, ""), word):
            raise _changes_the_sound(program, word)
        if word in _TAKES_A_VALUE[program].split():
            options[word] = next(rest, "")
        elif word == "-" or not word.startswith("-"):
            plain.append(word)
    channel = None
    if program == "ffmpeg":
        plain = [options.get("-i", "-")]
        if "-map_channel" in options:
            channel = int(options["-map_channel"].rpartition(".")[2])
    elif program == "sph2pipe" and "-c" in options:
        channel = int(options["-c"]) - 1
    elif program == "sox" and "-" in plain[1:]:
        output = plain.index("-", 1)
        plain, channel = plain[:output], _channel_of_effects(plain[output + 1 :])
    return [name for name in plain if name not in ("-", "pipe:", "pipe:0")], channel


def _channel_of_effects(effects: list[str]) -> int | None:
    channel = None
    rest = iter(effects)
    for word in rest:
        if word == "remix" and (number := next(rest, "")).isdecimal():
            channel = int(number) - 1
        elif not _HARMLESS_EFFECT.fullmatch(word):
            raise _changes_the_sound("sox", word)
    return channel


def _changes_the_sound(program: str, word: str) -> ValueError:
    return ValueError(
        f"commands are never run, and {program}'s {word} changes the sound; "
        "write its output to WAV files"
    )
