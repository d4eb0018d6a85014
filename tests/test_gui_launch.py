"""Opening the window in a process of its own, on machines that are fit for it and that are not."""

import os
import subprocess
import sys

import pytest

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="checks made only on Linux")

OPEN = """
import sys
from hearwood.engine.errors import InputError
from hearwood.gui.launch import open_window
from hearwood.storage.workspace import Workspace

assert "PySide6" not in sys.modules
{before}
try:
    status = open_window(Workspace(sys.argv[1]))
except InputError as error:
    sys.exit(str(error))
assert "numba" not in sys.modules
sys.exit(status)
"""
INTERRUPT_ONCE_OPEN = """
import signal
from hearwood.gui.main_window import MainWindow

MainWindow._show_home = lambda window: signal.raise_signal(signal.SIGINT)
"""


def launch(folder, before="", **environment):
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    inherited = {name: value for name, value in os.environ.items() if name not in unset}
    return subprocess.run(
        [sys.executable, "-P", "-c", OPEN.format(before=before), folder / "workspace"],
        env=inherited | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )


def test_ctrl_c_closes_the_window(tmp_path):
    ended = launch(tmp_path, INTERRUPT_ONCE_OPEN, QT_QPA_PLATFORM="offscreen")
    assert ended.returncode == 130
    assert "Traceback" not in ended.stderr


@linux_only
def test_without_a_display_the_command_line_is_offered(tmp_path):
    ended = launch(tmp_path)
    assert ended.returncode == 1
    assert ended.stderr.startswith("There is no display")
    assert "hearwood demo --headless" in ended.stderr


@linux_only
def test_a_bad_display_does_not_abort(tmp_path):
    ended = launch(tmp_path, DISPLAY="nonsense")
    if "system library" in ended.stderr:
        pytest.skip("Qt's X11 libraries are not installed")
    assert ended.returncode == 1
    assert ended.stderr.startswith("Cannot reach the display (DISPLAY=nonsense)")


@linux_only
@pytest.mark.parametrize(
    ("platform", "broken"),
    [
        ("offscreen", {"libEGL.so.1": "libegl1"}),
        ("xcb", {"libxcb-cursor.so.0": "libxcb-cursor0", "libxcb-icccm.so.4": "libxcb-icccm4"}),
    ],
)
def test_missing_libraries_are_named_by_package(tmp_path, platform, broken):
    # An empty file early on the loader's path is as good as an absent library.
    for library in broken:
        (tmp_path / library).touch()
    ended = launch(tmp_path, QT_QPA_PLATFORM=platform, LD_LIBRARY_PATH=str(tmp_path))
    assert ended.returncode == 1
    packages = ended.stderr.partition("sudo apt install ")[2].splitlines()[0].split()
    assert set(broken.values()) <= set(packages)
    assert "libgl1" not in packages
