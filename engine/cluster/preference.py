"""The scheduler that a workspace's queue uses.

It is kept with the user's own settings: somebody else's workspace must not decide where data goes.
"""

from pathlib import Path

from platformdirs import user_config_path

from hearwood.storage.artefacts import fingerprint, written_whole
from hearwood.storage.workspace import Workspace


def queue_scheduler(workspace: Workspace) -> str:
    """Return its address, or "" if the queue is worked on this machine."""
    file = _file_of(workspace)
    return file.read_text("utf-8") if file.is_file() else ""


def set_queue_scheduler(workspace: Workspace, address: str) -> None:
    with written_whole(_file_of(workspace)) as scratch:
        scratch.write_text(address.strip(), "utf-8")


def _file_of(workspace: Workspace) -> Path:
    return user_config_path("hearwood") / "schedulers" / fingerprint(str(workspace.folder))
