"""The results as Markdown tables."""

from collections.abc import Mapping

import numpy as np

from benchmarks.datasets import DataSet
from benchmarks.markdown import markdown_table
from benchmarks.paper.fits import Fit
from benchmarks.paper.plan import (
    ABLATIONS,
    AGGREGATORS,
    CALIBRATORS,
    SETS,
    Variant,
    published_cells,
    variants,
)
from benchmarks.paper.scores import Experiment, Scores
from benchmarks.paper.significance import significant_change
from ldlcc_ref.aggregators import lagnn
from ldlcc_ref.aggregators.iwmv import iwmv_scores
from ldlcc_ref.datasets.published import published_ece
from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.paper.labels import label_entries, winning_labels
from ldlcc_ref.paper.metrics import calibration_bins, expected_calibration_error

MEASURES = {"ece": "ECE", "brier": "Brier", "auroc": "AUROC"}
STEPS = ("none", "ldlcc")
GOLD_LABELS = 50


def all_tables(experiment: Experiment) -> dict[str, str]:
    return {
        "Table 1": table_1(experiment),
        "Table 1, by other measures": other_measures(experiment),
        "Table 1, averages over the sets": averages(experiment),
        "Table 1, cases better and worse": tally(experiment),
        "Table 1, under both readings of K": readings_of_k(experiment),
        "Rival calibrators": by_method(experiment, CALIBRATORS),
        "Noise ratio under the CLNC-style reconstruction": noise_ratios(experiment),
        "Ablations": by_method(experiment, ABLATIONS),
        "Sensitivity": by_variant(experiment, variants()),
        "IWMV, scored as we infer that the paper did": iwmv_inference(experiment),
        f"LAGNN with {GOLD_LABELS} gold labels": lagnn_with_gold(experiment),
    }


def table_1(experiment: Experiment) -> str:
    rows = []
    for name, title in SETS.items():
        for key, aggregator in AGGREGATORS.items():
            before, after = (experiment.scores(Fit(name, key, step)) for step in STEPS)
            ece = _mean(before["ece"]), marked("ece", before, after)
            accuracy, deviation = _mean(before["accuracy"], 3), _number(after["ece"].std(ddof=1))
            rows.append([title, aggregator, accuracy, *_published(name, key), *ece, deviation])
    return markdown_table(["Set", "Aggregator", "Accuracy", *_steps("Paper", "ECE"), "SD"], rows)


def other_measures(experiment: Experiment) -> str:
    rows = []
    for name, title in SETS.items():
        for key, aggregator in AGGREGATORS.items():
            before, after = (experiment.scores(Fit(name, key, step)) for step in STEPS)
            cells = [_mean(scores["confidence"], 2) for scores in (before, after)]
            for measure in ("brier", "auroc"):
                cells += [_mean(before[measure], 3), marked(measure, before, after, 3)]
            rows.append([title, aggregator, *cells])
    return markdown_table(["Set", "Aggregator", *_steps("Mean confidence", "Brier", "AUROC")], rows)


def averages(experiment: Experiment) -> str:
    rows = []
    for key, aggregator in AGGREGATORS.items():
        steps = [[experiment.scores(Fit(name, key, step)) for name in SETS] for step in STEPS]
        means = [_mean(np.array([s[m] for s in sets])) for m in MEASURES for sets in steps]
        rows.append([aggregator, *_published("average", key), *means])
    return markdown_table(["Aggregator", *_steps("Paper", *MEASURES.values())], rows)


def tally(experiment: Experiment) -> str:
    pairs = [
        [experiment.scores(Fit(name, key, step)) for step in STEPS]
        for name in SETS
        for key in AGGREGATORS
    ]
    rows = []
    for measure, title in MEASURES.items():
        verdicts = [change(measure, before, after) for before, after in pairs]
        rows.append([title, *(str(verdicts.count(verdict)) for verdict in (1, 0, -1))])
    return markdown_table(["Measure", "Better", "No significant change", "Worse"], rows)


def readings_of_k(experiment: Experiment) -> str:
    """The paper's K = 3 is our k = 2 if it counts the item itself."""
    rows, gaps = [], []
    for name, key in published_cells():
        paper = published_ece(name, key, "ldlcc")
        ours = np.array([experiment.scores(Fit(name, key, k=k))["ece"].mean() for k in (3, 2)])
        rows.append([SETS[name], AGGREGATORS[key], _number(paper), *map(_number, ours)])
        gaps.append(np.abs(ours - paper))
    rows.append(["Mean distance from the paper", "", "", *map(_number, np.mean(gaps, axis=0))])
    return markdown_table(["Set", "Aggregator", "Paper", "k = 3", "k = 2"], rows)


def by_method(experiment: Experiment, methods: Mapping[str, str]) -> str:
    rows = [Variant(title, [Fit(s, method=m) for s in SETS]) for m, title in methods.items()]
    return by_variant(experiment, rows)


def by_variant(experiment: Experiment, choices: list[Variant]) -> str:
    rows = []
    for name, title in SETS.items():
        for variant in choices:
            for fit in (fit for fit in variant.fits if fit.data_set == name):
                before, after = (
                    experiment.scores(fit.before),
                    experiment.scores(fit, variant.reading),
                )
                rows.append(
                    [title, variant.title, *(marked(m, before, after, 3) for m in MEASURES)]
                )
    return markdown_table(["Set", "Method", *MEASURES.values()], rows)


def noise_ratios(experiment: Experiment) -> str:
    rows = []
    for name, title in SETS.items():
        before, after = (experiment.scores(Fit(name, method=step)) for step in STEPS)
        cells = _mean(1 - before["accuracy"]), _mean(before["noise"])
        deviation = _number(after["noise"].std(ddof=1))
        rows.append([title, *cells, marked("noise", before, after), deviation])
    return markdown_table(
        ["Set", "MV", "Corrected, with vote shares", "Corrected, with LDLCC", "SD"], rows
    )


def iwmv_inference(experiment: Experiment) -> str:
    rows = []
    for name, title in SETS.items():
        ece, dropped = iwmv_unclipped(experiment.job(name))
        paper = _number(published_ece(name, "iwmv", "none"))
        rows.append([title, paper, _number(ece), f"{dropped} of {len(experiment.job(name).gold)}"])
    return markdown_table(["Set", "Paper's ECE", "Scored that way", "Items in no bin"], rows)


def iwmv_unclipped(job: DataSet) -> tuple[float, int]:
    """Not a valid ECE: items whose max S / sum S is outside (0, 1] count in N, but in no bin."""
    scores = iwmv_scores(job.votes, max_rounds=50)[job.gold >= 0]
    labels = winning_labels(scores)
    with np.errstate(divide="ignore", invalid="ignore"):
        confidence = label_entries(scores, labels) / scores.sum(axis=1)
    inside = (confidence > 0) & (confidence <= 1)
    bins = calibration_bins(confidence[inside], (labels == job.gold[job.gold >= 0])[inside])
    return float(bins.total_error.sum() / len(labels)), int(np.sum(~inside))


def lagnn_with_gold(experiment: Experiment) -> str:
    """Untrained against trained, both scored on the items whose gold was not drawn."""
    rows = []
    for name, title in SETS.items():
        job = experiment.job(name)
        results = np.empty((2, 2, experiment.n_seeds))
        for seed in range(experiment.n_seeds):
            shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(job.gold >= 0))
            scored, gold = shuffled[GOLD_LABELS:], job.gold.copy()
            gold[scored] = -1
            for trained, P in enumerate((lagnn(job.votes), lagnn(job.votes, gold=gold))):
                correct = (winning_labels(P) == job.gold)[scored]
                ece = expected_calibration_error(P.max(axis=1)[scored], correct)
                results[:, trained, seed] = correct.mean(), ece
        rows.append([title, *map(_mean, results.reshape(4, -1))])
    return markdown_table(["Set", *_steps("Accuracy", "ECE")], rows)


def change(measure: str, before: Scores, after: Scores) -> int:
    """1 if significantly better, -1 if significantly worse."""
    sign = significant_change(before[measure], after[measure])
    return sign if measure == "auroc" else -sign


def marked(measure: str, before: Scores, after: Scores, digits: int = 4) -> str:
    mark = {1: " •", 0: "", -1: " ∘"}[change(measure, before, after)]
    return _mean(after[measure], digits) + mark


def _steps(*measures: str) -> list[str]:
    return [f"{measure} {step}" for measure in measures for step in ("before", "after")]


def _published(data_set: str, aggregator: str) -> list[str]:
    return [_number(published_ece(data_set, aggregator, step)) for step in STEPS]


def _mean(values: Floats, digits: int = 4) -> str:
    return _number(float(values.mean()), digits)


def _number(value: float | None, digits: int = 4) -> str:
    return "?" if value is None else f"{value:.{digits}f}".removeprefix("0")
