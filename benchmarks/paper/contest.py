"""A user's calibrator against LDLCC, beside three methods that show what a score is worth."""

from collections import Counter
from itertools import product

from benchmarks.markdown import markdown_table
from benchmarks.paper.fits import Fit
from benchmarks.paper.plan import AGGREGATORS, SETS, seeded
from benchmarks.paper.scores import Experiment, Scores
from benchmarks.paper.tables import MEASURES, change, marked

VERDICTS = ("better", "neither", "worse")
RULE = (
    "A method is better than LDLCC if its Brier score is significantly better, and neither its\n"
    "ECE nor its AUROC significantly worse. The constant is the job's mean raw confidence.\n"
)


def entrants(method: str) -> dict[str, str]:
    return {
        "ldlcc": "LDLCC",
        method: method,
        "none": "No calibration",
        "constant": "A constant",
        "crossvote": "Cross-vote",
    }


def contest_fits(method: str, aggregators: list[str], n_seeds: int) -> list[Fit]:
    cases = product(("none", *entrants(method)), SETS, aggregators)
    return seeded([Fit(name, aggregator, step) for step, name, aggregator in cases], n_seeds)


def verdict(ldlcc: Scores, other: Scores) -> str:
    """How `other` stands to LDLCC. The Brier score leads, since a constant can win on ECE."""
    changes = {measure: change(measure, ldlcc, other) for measure in MEASURES}
    if changes["brier"] == 1 and -1 not in changes.values():
        return "better"
    if changes["brier"] == -1 and 1 not in changes.values():
        return "worse"
    return "neither"


def contest(experiment: Experiment, method: str, aggregators: list[str]) -> str:
    """Each entrant's scores in each case, and then how many cases it wins and loses."""
    rows = []
    verdicts: dict[str, Counter[str]] = {}
    for name, aggregator in product(SETS, aggregators):
        before = experiment.scores(Fit(name, aggregator, "none"))
        ldlcc = experiment.scores(Fit(name, aggregator, "ldlcc"))
        for key, title in entrants(method).items():
            scores = experiment.scores(Fit(name, aggregator, key))
            cells = [marked(measure, before, scores, 3) for measure in MEASURES]
            result = ""
            if key != "ldlcc":
                result = verdict(ldlcc, scores)
                verdicts.setdefault(title, Counter())[result] += 1
            rows.append([SETS[name], AGGREGATORS[aggregator], title, *cells, result])

    header = ["Set", "Aggregator", "Method", *MEASURES.values(), "Against LDLCC"]
    totals = [[title, *(str(count[v]) for v in VERDICTS)] for title, count in verdicts.items()]
    summary = markdown_table(["Against LDLCC", *VERDICTS], totals)
    return "\n".join([RULE, markdown_table(header, rows), "", summary])
