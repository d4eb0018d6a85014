"""Fetching, verifying and unpacking a download."""

import gzip
import hashlib
import shutil
import tarfile
import zlib
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path, PureWindowsPath
from urllib.error import URLError
from urllib.request import urlopen

from filelock import FileLock, Timeout

from hearwood.engine.corpus.audio import AUDIO_SUFFIXES
from hearwood.engine.corpus.discovery import files_under
from hearwood.engine.corpus.lexicon import read_lexicon
from hearwood.engine.errors import InputError
from hearwood.engine.experiment.language_files import check_arpa
from hearwood.engine.setup.catalogue import Download
from hearwood.engine.textfiles import file_digest, read_text
from hearwood.storage.errors import disk_errors_explained

_CHUNK = 2**20
_PATIENCE_S = 30
# A download may be this many times its stated size, packed or unpacked.
_MOST_GROWTH = 5
_MOST_FILES = 100_000
_LEAST_PRONUNCIATIONS = 100

Report = Callable[[str, float], None]


def fetch(download: Download, workspace: Path, report: Report = lambda stage, done: None) -> None:
    """Make the download's folder, whole or not at all. A second try keeps the finished files."""
    folder = download.folder(workspace)
    work = folder.with_suffix(".partial")
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        with disk_errors_explained(workspace), FileLock(folder.with_suffix(".lock"), timeout=1):
            if not folder.exists():
                _assemble(download, work, report).rename(folder)
            shutil.rmtree(work, ignore_errors=True)
    except Timeout:
        raise InputError(f"{download.title} is being downloaded by another window") from None


def _assemble(download: Download, work: Path, report: Report) -> Path:
    contents, expected = work / "contents", download.megabytes * 10**6
    shutil.rmtree(contents, ignore_errors=True)
    contents.mkdir(parents=True)
    files, arrived = [], 0

    def count(size: int) -> None:
        nonlocal arrived
        arrived += size
        if arrived > _MOST_GROWTH * expected:
            raise InputError(f"{download.title} is far larger than it should be; it was stopped")
        stage = f"{arrived / 10**6:,.0f} of about {download.megabytes:,} MB"
        report(stage, 0.9 * min(1, arrived / expected))

    for url, md5 in download.urls.items():
        files.append(file := work / url.rpartition("/")[2])
        if file.exists():
            count(file.stat().st_size)
        else:
            _retrieve(url, md5, file, count)
    report("Unpacking and verifying", 0.9)
    try:
        for file in files:
            if file.name.endswith(".tar.gz"):
                _unpack(file, contents, _MOST_GROWTH * expected)
            else:
                shutil.copyfile(file, contents / file.name)
        _verify(download, contents)
    except InputError as error:
        shutil.rmtree(work)
        cause = str(error).split("\n")[0].replace(f"{contents}/", "")
        raise InputError(
            f"What arrived is not {download.title}, and was deleted: {cause}"
        ) from None
    return contents


def _retrieve(url: str, md5: str | None, file: Path, count: Callable[[int], None]) -> None:
    scratch, digest = file.with_name("arriving"), hashlib.md5(usedforsecurity=False)
    try:
        with urlopen(url, timeout=_PATIENCE_S) as response, scratch.open("wb") as stream:
            while chunk := response.read(_CHUNK):
                stream.write(chunk)
                digest.update(chunk)
                count(len(chunk))
            if response.length:
                raise ConnectionError("the connection broke off")
        if md5 and digest.hexdigest() != md5:
            raise InputError(f"{url} arrived damaged: its checksum is wrong. Try again.")
        scratch.replace(file)
    except (URLError, HTTPException, ConnectionError, TimeoutError) as error:
        cause = error.reason if type(error) is URLError else error
        raise InputError(
            f"{url} could not be fetched ({cause}). Check the connection and try again."
        ) from None
    finally:
        scratch.unlink(missing_ok=True)


def _unpack(archive: Path, folder: Path, room: int) -> None:
    """Write only plain files, so that no link can lead a later one out of the folder."""
    try:
        with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as members:
            for number, member in enumerate(members):
                # Windows's rules find drives and backslashes as well as POSIX's roots.
                name = PureWindowsPath(member.name)
                if name.anchor or ".." in name.parts or ":" in member.name:
                    raise InputError(f"{member.name} would be unpacked outside its folder")
                if (room := room - member.size) < 0 or number > _MOST_FILES:
                    raise InputError(f"{archive.name} unpacks to far more than it should")
                if member.isfile() and name.parts[1:] and (source := members.extractfile(member)):
                    target = folder.joinpath(*name.parts[1:])
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("wb") as copy:
                        shutil.copyfileobj(source, copy)
            # gzip checks its checksum only at the very end, past tar's padding.
            stream.read(_CHUNK)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{archive.name} is damaged ({error})") from None


def _verify(download: Download, folder: Path) -> None:
    for name, digest in download.sha256.items():
        if file_digest(folder / name) != digest:
            raise InputError(f"{name} differs from the published file")
    count = sum(file.suffix.lower() in AUDIO_SUFFIXES for file in files_under(folder))
    if download.recordings not in (None, count):
        raise InputError(f"it has {count:,} recordings instead of {download.recordings:,}")
    for setting, name in download.files.items():
        if not (path := folder / name).exists():
            raise InputError(f"{name} is missing")
        if setting == "corpus.lexicon":
            # A hotspot's login page could pass for words and phones.
            page = read_text(path).lstrip().lower().startswith(("<!doctype", "<html"))
            if page or len(read_lexicon(path)) < _LEAST_PRONUNCIATIONS:
                raise InputError(f"{name} is not a lexicon")
        elif setting == "language_model.arpa":
            check_arpa(path)
            if "\\end\\" not in read_text(path)[-1000:]:
                raise InputError(f"{name} is cut short")
