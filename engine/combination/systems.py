"""Combining whole transcripts, whatever their formats and however they are cut."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from hearwood.engine.arrays import Ints
from hearwood.engine.combination.lineup import Lineup
from hearwood.engine.combination.members import Method, Pooling, RowScorer
from hearwood.engine.combination.network import WordNetwork, build_network
from hearwood.engine.combination.outcome import confusion_networks, read_out
from hearwood.engine.combination.risk import BY_POSTERIOR, confusion_network
from hearwood.engine.combination.rover import RoverSettings, Tally
from hearwood.engine.errors import InputError
from hearwood.engine.formats.transcript import Transcript
from hearwood.engine.hypotheses import Hypothesis, Words
from hearwood.engine.progress import Progress
from hearwood.engine.scoring.errors import ErrorCounts, count_all
from hearwood.engine.scoring.normalisation import Normalisation
from hearwood.engine.scoring.results import rounded

_SCALES = (1.0, 0.5, 2.0, 0.25, 4.0)  # a tie goes to the first


@dataclass(frozen=True)
class CombiningOptions:
    """`rover` and `pooling` are for ROVER, and `scale` sharpens posteriors for MBR.

    With `lattices`, the result holds its confusion networks.
    """

    method: Method = Method.ROVER
    normalisation: Normalisation = field(default_factory=Normalisation)
    rover: RoverSettings = field(default_factory=RoverSettings)
    pooling: Pooling = Pooling.SUM
    scale: float = 1.0
    whole: bool = False
    lattices: bool = False


@dataclass(frozen=True)
class DevSet:
    """References, and the same systems in the same order, on other recordings."""

    reference: Transcript
    systems: Sequence[Transcript]


@dataclass(frozen=True)
class Combined:
    """`settings` are those used. `dev_wer` is cross-validated for the learned method only."""

    transcript: Transcript
    settings: dict[str, object]
    dev_wer: float | None = None

    def summary(self) -> dict[str, object]:
        segments = self.transcript.segments
        return {
            "utterances": len(segments),
            "words": sum(len(each.heard.words) for each in segments),
            "settings": self.settings,
            "dev_wer": rounded(self.dev_wer),
            "notes": self.transcript.notes,
        }


def combine_transcripts(
    systems: Sequence[Transcript],
    options: CombiningOptions,
    dev: DevSet | None = None,
    scorer: RowScorer | None = None,
    progress: Progress | None = None,
) -> Combined:
    """Combine systems, first fitting the method on `dev` if there is one.

    Nothing depends on the systems' order or names.
    """
    if not systems:
        raise InputError("There is nothing to combine.")
    if options.method is Method.LEARNED and not dev:
        raise InputError("The learned method needs a dev set to learn from: give --tune FOLDER.")
    if scorer and options.method is not Method.LEARNED:
        raise InputError("Only the learned method uses a language model: give --method learned.")
    if dev and len(dev.systems) != len(systems):
        raise InputError(f"The dev set has {len(dev.systems)} systems, not {len(systems)}.")
    sets = [dev.systems, systems] if dev else [systems]
    order = sorted(range(len(systems)), key=lambda n: [_contents(own[n]) for own in sets])

    def lined_up(own: Sequence[Transcript], reference: Transcript | None = None) -> Lineup:
        return Lineup([own[n] for n in order], options.normalisation, options.whole, reference)

    lineup, tuning = lined_up(systems), lined_up(dev.systems, dev.reference) if dev else None
    job = _Job(lineup, tuning, options)
    match options.method:
        case Method.VOTE:
            heard = job.vote()
        case Method.ROVER:
            heard = job.rover()
        case Method.MBR:
            heard = job.minimum_risk()
        case Method.LEARNED:
            heard = job.learned(scorer, progress)
    result = lineup.transcript(
        heard, f"{options.method} of {len(systems)} ({options.normalisation})"
    )
    notes = tuple(dict.fromkeys(chain(lineup.notes, tuning.notes if tuning else ())))
    return Combined(replace(result, notes=notes), job.settings, job.dev_wer)


def _contents(system: Transcript) -> tuple[object, ...]:
    """Return something to sort by, with the name as a last resort."""
    return [(each.heard.words, each.name) for each in system.segments], system.name


class _Job:
    """Methods load their own modules: start-up is half of what ROVER takes."""

    def __init__(self, lineup: Lineup, dev: Lineup | None, options: CombiningOptions) -> None:
        self._lineup, self._dev, self._options = lineup, dev, options
        self._key = options.normalisation.key
        self.settings: dict[str, object] = {}
        self.dev_wer: float | None = None

    def vote(self) -> list[Hypothesis]:
        from hearwood.engine.combination.ballot import Ballot

        weights = None
        if self._dev:
            ballot = Ballot(self._dev.members, self._key)
            weights = ballot.table.fit_weights(self._dev.references)
            self.settings["weights"] = dict(zip(self._lineup.names, weights, strict=True))
            self.dev_wer = self._wer([each.words for each in ballot.winners(weights)])
        return Ballot(self._lineup.members, self._key).winners(weights)

    def rover(self) -> list[Hypothesis]:
        settings, pooling = self._options.rover, self._options.pooling
        if self._dev:
            tally = Tally(build_network(self._dev.members, self._key), pooling)
            settings = tally.tune(self._dev.references)
            self.dev_wer = self._wer([each.words for each in tally.hypotheses(settings)])
        self.settings = {
            "alpha": settings.alpha,
            "null_confidence": settings.null_confidence,
            "confidence": pooling,
        }
        network = build_network(self._lineup.members, self._key)
        return self._tallied(network, Tally(network, pooling), settings)

    def minimum_risk(self) -> list[Hypothesis]:
        scale = self._options.scale
        if self._dev:
            tallies = (Tally(self._confusions(self._dev, each)) for each in _SCALES)
            rates = [
                self._wer([h.words for h in each.hypotheses(BY_POSTERIOR)]) for each in tallies
            ]
            self.dev_wer, scale = min(rates), _SCALES[rates.index(min(rates))]
        self.settings = {"scale": scale}
        network = self._confusions(self._lineup, scale)
        return self._tallied(network, Tally(network), BY_POSTERIOR)

    def learned(self, scorer: RowScorer | None, progress: Progress | None) -> list[Hypothesis]:
        from threadpoolctl import threadpool_limits

        from hearwood.engine.combination.learned import choose_words

        assert self._dev
        dev, network = (
            build_network(each.members, self._key) for each in (self._dev, self._lineup)
        )
        # The products are small, and BLAS's threads would only get in each other's way.
        with threadpool_limits(1):
            path, held_out = choose_words(dev, self._dev.references, network, scorer, progress)
        self.dev_wer = self._wer([each.words for each in read_out(dev, *held_out)])
        return self._with_lattices(read_out(network, *path), network, path[0])

    def _tallied(
        self, network: WordNetwork, tally: Tally, settings: RoverSettings
    ) -> list[Hypothesis]:
        return self._with_lattices(tally.hypotheses(settings), network, tally.winners(settings))

    def _with_lattices(
        self, heard: list[Hypothesis], network: WordNetwork, winners: Ints
    ) -> list[Hypothesis]:
        if not self._options.lattices:
            return heard
        lattices = confusion_networks(network, winners)
        return [replace(each, lattice=own) for each, own in zip(heard, lattices, strict=True)]

    def _confusions(self, lineup: Lineup, scale: float) -> WordNetwork:
        return confusion_network(lineup.given, scale, self._key, self._options.normalisation.apply)

    def _wer(self, heard: Sequence[Words]) -> float:
        assert self._dev
        counts = count_all(self._dev.references, [tuple(map(self._key, w)) for w in heard])
        return sum(counts, ErrorCounts()).rate or 0.0
