"""Files that ship with Hearwood."""

from pathlib import Path

FOLDER = Path(__file__).parent
DEMO_EXPERIMENT = FOLDER / "demo" / "demo.toml"
ICON = FOLDER / "icon.svg"
