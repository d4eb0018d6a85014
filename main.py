"""Opens the Hearwood window: `uv run main.py`."""

from hearwood.cli import main

if __name__ == "__main__":
    main()
