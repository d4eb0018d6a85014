"""The line under the form: what stands in the way, or how long the runs will take."""

from hearwood.engine.corpus.problems import Severity
from hearwood.engine.experiment.kinds import AnyExperiment
from hearwood.engine.setup.estimate import roughly, seconds_for
from hearwood.engine.setup.outlook import Outlook


def prospect(experiments: list[AnyExperiment], outlook: Outlook, faults: int, busy: bool) -> str:
    """`faults` counts the settings that show a problem."""
    if faults:
        return f"{'One setting needs' if faults == 1 else f'{faults} settings need'} attention."
    if busy:
        return "Checking the files…"
    if outlook.report and outlook.report.count(Severity.ERROR):
        return "The corpus has problems that stop the run."
    if experiments and outlook.workload:
        time = roughly(seconds_for(experiments, outlook.workload))
        return f"Takes {time}. Stages that earlier runs have done are reused."
    return outlook.summary


def is_blank(problem: str) -> bool:
    """Tell whether a problem is only that a setting has not been given yet."""
    return problem.endswith("this setting is required")
