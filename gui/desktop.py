"""Finds out whether a window can open. Left to find out by itself, Qt aborts the process."""

import ctypes
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from hearwood.engine.errors import InputError

# The Debian and Ubuntu package of each library.
_QT_PACKAGES = {
    "libglib-2.0.so.0": "libglib2.0-0",
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_PLUGIN_PACKAGES = {
    "xcb": {
        "libxcb-cursor.so.0": "libxcb-cursor0",
        "libxcb-icccm.so.4": "libxcb-icccm4",
        "libxcb-keysyms.so.1": "libxcb-keysyms1",
        "libxcb-randr.so.0": "libxcb-randr0",
        "libxcb-shape.so.0": "libxcb-shape0",
        "libxcb-xkb.so.1": "libxcb-xkb1",
        "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    },
    "wayland": {
        "libwayland-client.so.0": "libwayland-client0",
        "libwayland-cursor.so.0": "libwayland-cursor0",
    },
}
_WITHOUT_A_WINDOW = (
    "Without a window, use `hearwood run EXPERIMENT.toml` or `hearwood demo --headless`."
)


@contextmanager
def checked_desktop() -> Iterator[None]:
    """Raise InputError unless one of Qt's platforms can start. Make the QApplication inside."""
    with ExitStack() as connections:
        if sys.platform == "linux":
            _check_any(_platforms(), connections)
        yield


@contextmanager
def missing_libraries_explained() -> Iterator[None]:
    """Turn the loader's complaint about a system library into the command that installs it."""
    try:
        yield
    except (ImportError, OSError) as error:
        if sys.platform != "linux" or not re.search(r"\.so\b", str(error)):
            raise
        # The loader names only the first, and nobody wants to install a dozen one at a time.
        needed = _QT_PACKAGES | _PLUGIN_PACKAGES.get(_platforms()[0], {})
        absent = [package for library, package in needed.items() if not _loads(library)]
        advice = (
            f"On Debian or Ubuntu: sudo apt install {' '.join(absent or needed.values())}\n"
            f"{_WITHOUT_A_WINDOW}"
        )
        raise InputError(f"The window lacks a system library ({error}).\n{advice}") from None


def _platforms() -> list[str]:
    """Return the platform plugins that Qt will try, in order."""
    if chosen := os.environ.get("QT_QPA_PLATFORM"):
        return [each.partition(":")[0] for each in chosen.split(";")]
    displays = {"wayland": "WAYLAND_DISPLAY", "xcb": "DISPLAY"}
    if found := [platform for platform, name in displays.items() if os.environ.get(name)]:
        return found
    raise InputError(f"There is no display to open the window on.\n{_WITHOUT_A_WINDOW}")


def _check_any(platforms: list[str], connections: ExitStack) -> None:
    problems = []
    for platform in platforms:
        try:
            if platform in _PLUGIN_PACKAGES:
                _load_plugin(platform)
            if platform == "xcb":
                connections.enter_context(_x_connection())
        except InputError as problem:
            problems.append(problem)
        else:
            return
    raise problems[0]


def _load_plugin(platform: str) -> None:
    with missing_libraries_explained():
        from PySide6.QtCore import QLibraryInfo

        plugins = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms")
        for name in (f"libq{platform}.so", f"libq{platform}-generic.so"):
            if (plugins / name).exists():
                ctypes.CDLL(str(plugins / name))


@contextmanager
def _x_connection() -> Iterator[None]:
    # It stays open until Qt has its own: an X server resets when its last client leaves.
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    try:
        if xcb.xcb_connection_has_error(connection):
            display = os.environ.get("DISPLAY", "")
            raise InputError(f"Cannot reach the display (DISPLAY={display}).\n{_WITHOUT_A_WINDOW}")
        yield
    finally:
        xcb.xcb_disconnect(connection)


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
