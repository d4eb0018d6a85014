"""What training tells of itself. The window can import this: it loads no kernels."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TreeReport:
    """The state after some trees. A perplexity is None where there is no such text.

    Perplexities are on up to 80,000 tokens, spread over the text. The held-out one flatters the
    forest, which was tuned on it. Sizes are bytes.
    """

    trees: int
    heldout: float | None
    test: float | None
    kneser_ney_heldout: float | None
    kneser_ney_test: float | None
    memory: int  # of the whole process
    budget: int
    swap: int


@dataclass(frozen=True)
class Training:
    """A finished model. `unknown` words of the text are <unk>, as written or by the limit."""

    words: int
    vocabulary: int
    unknown: int
    ngrams: list[int]  # rows of counts at each order, over all texts
    shares: list[float]  # of each text's forest
    last: TreeReport
    tree_seconds: float  # on the clock, from the first tree to the last
    swap_peak: int
    swap_traffic: int  # bytes written and read
    cautions: list[str]  # for the user, about the texts
