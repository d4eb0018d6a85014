"""Sets Qt up for the window's tests, and lets the others run on a machine where it cannot load."""

import importlib
import os
from functools import partial

import hypothesis
import pytest

from hearwood.engine.errors import InputError
from hearwood.gui.desktop import missing_libraries_explained
from hearwood.storage.workspace import Workspace

os.environ["QT_QPA_PLATFORM"] = "offscreen"
# The tests start many processes, and each would otherwise compile every library anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


def _why_qt_cannot_load():
    try:
        with missing_libraries_explained():
            importlib.import_module("PySide6.QtWidgets")
    except InputError as error:
        return str(error)
    return None


QT_PROBLEM = _why_qt_cannot_load()
collect_ignore_glob = ["test_gui*.py"] if QT_PROBLEM else []


def pytest_addoption(pluginmanager):
    # This is the last hook before pytest-qt imports Qt, which would end the whole session.
    if QT_PROBLEM:
        pluginmanager.unregister(name="pytest-qt")


def pytest_terminal_summary(terminalreporter):
    if QT_PROBLEM:
        terminalreporter.write_line(f"The window's tests were left out. {QT_PROBLEM}", yellow=True)


@pytest.fixture
def open_main_window(qtbot, qapp):
    """Return a function that shows a window on a workspace and waits for its first look at it."""
    from hearwood.gui import theme
    from hearwood.gui.main_window import MainWindow

    def opened(workspace, start=None):
        theme.apply(qapp, theme.LIGHT)
        window = MainWindow(workspace, start)
        qtbot.addWidget(window)
        with qtbot.waitSignal(window.monitor.changed, timeout=30_000):
            window.show()
        return window

    return opened


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def until(qtbot):
    return partial(qtbot.waitUntil, timeout=30_000)


@pytest.fixture
def wakes(monkeypatch):
    """Record each call on the engine, and start none."""
    from hearwood.engine.experiment import requests
    from hearwood.gui import monitor

    calls = []
    monkeypatch.setattr(requests, "wake_engine", calls.append)
    monkeypatch.setattr(monitor, "POLL_INTERVAL_MS", 20)
    return calls
