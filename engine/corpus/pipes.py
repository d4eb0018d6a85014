"""Understanding the commands in Kaldi's wav.scp and Lhotse's manifests. None is ever run."""

import re
import shlex
from itertools import groupby
from pathlib import PurePosixPath

# Options that take a value, and those that would change what is heard, for each known program.
_TAKES_A_VALUE = {
    "cat": "",
    "flac": "",
    "sph2pipe": "-f -c -h",
    "sox": "-t -r -b -c -e -v --type --rate --bits --channels --encoding --endian --volume",
    "ffmpeg": "-i -f -ar -ac -ab -acodec -c:a -b:a -v -loglevel -threads -sample_fmt -map_channel "
    "-map -af -filter:a",
}
_CHANGES_THE_SOUND = {
    "flac": r"--(skip|until|cue).*",
    "sph2pipe": r"-[ts].*",
    "sox": r"-n|--null|-m|-M|--combine.*",
    "ffmpeg": r"-(ss|sseof|t|to|filter(?!:a$).*|lavfi)|concat",
}
_HARMLESS_EFFECT = re.compile(r"rate|channels|dither|gain|norm|vol|-?[\d.]+(k|dB)?|-[a-z]")
_QUIETENED = re.compile(r"(2>|<) ?/dev/null")
_STREAMS = ("-", "pipe:", "pipe:0", "pipe:1", "/dev/stdin", "/dev/stdout")


def file_of_command(command: str) -> tuple[str, int | None]:
    """Return the file that a command only decodes, and the channel that it picks, from 0.

    Raises ValueError for a command that does anything else.
    """
    stages = groupby(_words(command), "|".__eq__)
    found = [_understood(list(words)) for is_bar, words in stages if not is_bar]
    if not found or len(found[0][0]) != 1 or any(files for files, _ in found[1:]):
        raise _refusal("this one does not decode just one file")
    channels = [channel for _, channel in found if channel is not None]
    return found[0][0][0], channels[0] if channels else None


def _words(command: str) -> list[str]:
    # A backslash that escapes nothing comes from Windows.
    text = re.sub(r"\\(?![ '\"()&])", "/", _QUIETENED.sub("", command))
    lexer = shlex.shlex(text, posix=True, punctuation_chars="|;&<>")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:
        raise _refusal("this one has a quotation mark that is not closed") from None
    for word in words:
        if word != "|" and (special := re.search(r"^[|;&<>]+$|`|\$\(", word)):
            raise _refusal(f"this one uses the shell's {special[0]}")
    return words


def _understood(words: list[str]) -> tuple[list[str], int | None]:
    program = PurePosixPath(words[0]).name.removesuffix(".exe")
    if program not in _TAKES_A_VALUE:
        known = ", ".join(_TAKES_A_VALUE)
        raise _refusal(f"{program} is not one whose file can be read directly ({known})")
    for word in words[1:]:
        if word and re.fullmatch(_CHANGES_THE_SOUND.get(program, ""), word):
            raise _changes_the_sound(program, word)
    options: list[tuple[str, str]] = []
    plain: list[str] = []
    rest = iter(words[1:])
    for word in rest:
        if word in _TAKES_A_VALUE[program].split():
            options.append((word, next(rest, "")))
        elif re.fullmatch(r"-c\d", word):
            options.append(("-c", word[2:]))
        elif word in _STREAMS or not word.startswith("-"):
            plain.append("-" if word in _STREAMS else word)
    channel = None
    if program == "ffmpeg":
        plain = [value for name, value in options if name == "-i"]
        channel = _channel_of_ffmpeg(options)
    elif program == "sph2pipe" and (picked := dict(options).get("-c")):
        channel = _number(program, "-c", picked) - 1
    elif program == "sox" and "-" in plain[1:]:
        output = plain.index("-", 1)
        plain, channel = plain[:output], _channel_of_effects(plain[output + 1 :])
    return [name for name in plain if name not in _STREAMS], channel


def _channel_of_ffmpeg(options: list[tuple[str, str]]) -> int | None:
    channels = set()
    for name, value in options:
        if name == "-map_channel":
            channels.add(_number("ffmpeg", name, value.rpartition(".")[2]))
        elif name in ("-af", "-filter:a"):
            channels.add(_number("ffmpeg", name, re.sub(r"^pan=(mono|1c)\|c0=c", "", value)))
        elif name == "-map" and value not in ("0:a", "0:a:0"):
            raise _changes_the_sound("ffmpeg", name)
    return channels.pop() if len(channels) == 1 else None


def _channel_of_effects(effects: list[str]) -> int | None:
    channel = None
    rest = iter(effects)
    for word in rest:
        if word == "remix":
            if (picked := next(rest, "")) not in ("-", "1,2", "1-2"):
                channel = _number("sox", word, picked) - 1
        elif word == "speed" and re.fullmatch(r"1(\.0*)?", next(rest, "")):
            continue
        elif not _HARMLESS_EFFECT.fullmatch(word):
            raise _changes_the_sound("sox", word)
    return channel


def _number(program: str, option: str, value: str) -> int:
    if not re.fullmatch(r"\d{1,4}", value):
        raise _changes_the_sound(program, option)
    return int(value)


def _changes_the_sound(program: str, word: str) -> ValueError:
    return _refusal(f"{program}'s {word} changes the sound")


def _refusal(cause: str) -> ValueError:
    return ValueError(f"commands are never run, and {cause}; write its output to WAV files")
