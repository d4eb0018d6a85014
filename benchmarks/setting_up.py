"""How long the window stalls while it checks a corpus of 50,000 utterances with faults.

python benchmarks/setting_up.py [UTTERANCES]
"""

import random
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from PySide6.QtWidgets import QApplication
from stalls import longest_stall

from hearwood.gui import theme
from hearwood.gui.main_window import MainWindow
from hearwood.storage.workspace import Workspace


def write_corpus(root: Path, utterances: int) -> None:
    """Half a second of noise each, from 500 speakers. One in fifty is an empty file."""
    draw, first = random.Random(1), root.with_name("first.wav")
    soundfile.write(first, np.random.default_rng(1).uniform(-0.5, 0.5, 4000), 8000)
    sound = first.read_bytes()
    for number in range(utterances):
        stem = root / f"speaker{number % 500}" / f"take{number}"
        stem.parent.mkdir(parents=True, exist_ok=True)
        stem.with_suffix(".wav").write_bytes(sound[:-4] + draw.randbytes(4) if number % 50 else b"")
        words = ("".join(draw.choices("abcdefghijklmn", k=4)) for _ in range(3))
        stem.with_suffix(".txt").write_text(f"{' '.join(words)}.")


def main(utterances: int) -> None:
    app = QApplication([])
    theme.choose(app, "Light")
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch, "corpus")
        write_corpus(corpus, utterances)
        window = MainWindow(Workspace(Path(scratch, "workspace")))
        window.show()
        due = time.monotonic() + 4  # by then the files are old enough to be remembered
        while time.monotonic() < due:
            app.processEvents()
            time.sleep(0.01)
        longest_stall("Open the form", lambda: window.set_up("acoustic", {}), lambda: True)
        page = window.setup_page

        def reported() -> bool:
            return page.corpus.report is not None

        longest_stall("Drop the folder", lambda: page.open_path(corpus), reported)
        longest_stall("Leave out the faulty", page.corpus.skip_wanted.emit, reported)
        print(page.state.text())
        window.close()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50_000)
