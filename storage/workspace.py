"""The folder that holds a user's runs and everything computed for them."""

from pathlib import Path

from platformdirs import user_data_path

from hearwood.storage.artefacts import Artefacts
from hearwood.storage.errors import WorkspaceError
from hearwood.storage.runs import Runs


class Workspace:
    """Opens a workspace, and creates it if need be. By default it is in the user's data folder."""

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = Path(folder or user_data_path("hearwood")).expanduser().resolve()
        locks = self.folder / "locks"
        try:
            locks.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise WorkspaceError(
                f"Cannot use {self.folder} as a workspace: {error.strerror}."
            ) from None
        self.runs = Runs(self.folder / "hearwood.sqlite", locks)
        self.artefacts = Artefacts(self.folder / "artefacts")
        self.engine_lock = locks / "engine.lock"
        self.engine_log = self.folder / "engine.log"

    def run_folder(self, run_id: str) -> Path:
        """Return the folder of a run's own files, such as its hypotheses."""
        return self.folder / "runs" / run_id
