"""Model files, and the folder that keeps finished trees until the model is whole."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from hearwood.engine.arrays import Doubles
from hearwood.engine.errors import InputError
from hearwood.engine.forest.growth import Tree
from hearwood.engine.forest.model import BYTES_PER_NGRAM, Forest, ForestModel
from hearwood.engine.language.kneser_ney import KneserNey
from hearwood.engine.language.levels import Counts
from hearwood.engine.language.model import LanguageModel
from hearwood.engine.language.tables import rows_of
from hearwood.engine.textfiles import open_bytes
from hearwood.storage.blockfiles import BlockFile, is_block_file, write_blocks
from hearwood.storage.errors import WorkspaceError
from hearwood.storage.swap import default_budget

_MODEL, _TREE = "language model", "language model tree"
_BATCHES = (1 << 12, 1 << 22)  # the fewest and the most n-grams at once


class Planted(NamedTuple):
    """A forest whose trees are in a nursery."""

    kneser_ney: KneserNey
    trees: list[tuple[str, int]]  # key and order
    weights: Doubles | None


def load_model(path: Path, budget: int | None = None) -> LanguageModel:
    """Open one of Hearwood's models, to be scored within `budget` bytes, or read an ARPA file."""
    with open_bytes(path):
        is_ours = is_block_file(path)
    if not is_ours:
        from hearwood.engine.language.arpa import read_arpa

        return read_arpa(path)
    budget = budget or default_budget()
    file = BlockFile(path, _MODEL, cache=budget // 4)
    words = tuple(file.read("words/0").tobytes().decode().split("\n"))
    forests = []
    for number, facts in enumerate(file.facts["forests"]):
        levels = []
        for order in range(1, len(facts["discounts"]) + 1):
            firsts, *blocks = file.blocks(f"counts-{number}-{order}")
            levels.append(Counts(firsts.read(), blocks))
        kneser_ney = KneserNey(len(words), levels, np.array(facts["discounts"]))
        trees = [_read_tree(file, key, order) for key, order in facts["trees"]]
        forests.append(Forest(kneser_ney, trees, facts["weights"] and np.array(facts["weights"])))
    batch = int(np.clip(budget * 3 // 4 // BYTES_PER_NGRAM, *_BATCHES))
    return ForestModel(words, forests, file.facts["shares"], batch)


def check_replaceable(path: Path) -> None:
    """Refuse to write a model over a file that is not one."""
    if path.is_dir():
        raise InputError(f"{path}: this is a folder; give the model a file name")
    if path.is_file() and path.stat().st_size and not is_block_file(path):
        raise InputError(f"{path}: this is not a Hearwood model, so it will not be replaced")
    if path.is_file() and path.stat().st_size:
        BlockFile(path, _MODEL).close()


class Nursery:
    """Finds trees by key, in the model that is to be replaced or in files of their own."""

    def __init__(self, output: Path, folder: Path) -> None:
        self._output, self.folder = output, folder
        self.homes: dict[str, Path] = {}

    def provide(self, key: str, order: int, grow: Callable[[], Tree]) -> Path:
        """Grow and store a tree, unless it is there and undamaged. Returns its file."""
        own = self.folder / f"{key}.h5"
        for home in self._output, own:
            with suppress(WorkspaceError), self._tree_in(home, key, order) as tree:
                for piece in tree.pieces:
                    piece.read()
                return home
        write_blocks(own, _TREE, {}, {key: _tree_blocks(grow())})
        return own

    def tree(self, key: str, order: int) -> AbstractContextManager[Tree]:
        return self._tree_in(self.homes[key], key, order)

    @contextmanager
    def _tree_in(self, path: Path, key: str, order: int) -> Iterator[Tree]:
        with closing(BlockFile(path, _MODEL if path == self._output else _TREE)) as file:
            yield _read_tree(file, key, order)

    def save(
        self,
        words: Sequence[str],
        forests: Sequence[Planted],
        shares: Sequence[float],
    ) -> None:
        """Write the model, and drop the single trees."""

        def stored(key: str, order: int) -> Iterator[NDArray[Any]]:
            with self.tree(key, order) as tree:
                yield from _tree_blocks(tree)

        spellings = np.frombuffer("\n".join(words).encode(), np.uint8)
        tables: dict[str, Iterable[NDArray[Any]]] = {"words": [spellings]}
        described = []
        for number, (kneser_ney, trees, weights) in enumerate(forests):
            for level in kneser_ney.levels:
                blocks = chain([level.firsts], rows_of(level.blocks))
                tables[f"counts-{number}-{level.order}"] = blocks
            tables |= {key: stored(key, order) for key, order in trees}
            numbers = {"discounts": kneser_ney.discounts, "weights": weights}
            described.append(
                {"trees": trees} | {k: np.array(v).tolist() for k, v in numbers.items()}
            )
        facts = {"forests": described, "shares": shares}
        whole = self.folder / "model.partial"
        write_blocks(whole, _MODEL, facts, tables)
        whole.replace(self._output)
        for path in self.folder.glob("*.h5"):
            path.unlink()


@contextmanager
def open_nursery(output: Path) -> Iterator[Nursery]:
    """Work in a folder beside the model, which stays only while it holds trees."""
    folder = output.with_name(f"{output.name}.unfinished")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{output}: another run is training this model") from None
    try:
        _sweep(folder)
        yield Nursery(output, folder)
    finally:
        _sweep(folder)
        lock.release()
        with suppress(OSError):
            (folder / "lock").unlink(missing_ok=True)
            folder.rmdir()


def _sweep(folder: Path) -> None:
    """Remove what a killed run or worker left half written."""
    for path in folder.glob("*.partial"):
        with suppress(OSError):
            path.unlink()


def _tree_blocks(tree: Tree) -> Iterator[NDArray[Any]]:
    yield tree.links
    yield from rows_of(tree.pieces)


def _read_tree(file: BlockFile, key: str, order: int) -> Tree:
    links, *pieces = file.blocks(key)
    return Tree(order, links.read(), pieces)
