"""Which fits the tables and pictures need."""

from dataclasses import dataclass
from itertools import product

from benchmarks.datasets import PAPER_SETS
from benchmarks.paper.fits import Fit
from benchmarks.paper.rivals import RIVALS
from ldlcc_ref.datasets.published import published_ece

SETS = dict(zip(PAPER_SETS, ("Music", "LabelMe", "Income"), strict=True))
AGGREGATORS = {
    "mv": "MV",
    "iwmv": "IWMV",
    "cl": "CL",
    "mnldp": "MNLDP",
    "lagnn": "LAGNN",
    "kfnn": "KFNN",
    "eldp": "ELDP-style (reconstruction)",
}
CALIBRATORS = {"none": "MV", **RIVALS, "ldlcc": "LDLCC"}
ABLATIONS = {
    "none": "MV",
    "ldlcc-1": "LDLCC-1 (no refinement)",
    "ldlcc-2": "LDLCC-2 (no learning)",
    "ldlcc": "LDLCC",
}


@dataclass(frozen=True)
class Variant:
    """A row of the sensitivity table."""

    title: str
    fits: list[Fit]  # one for each set that it applies to
    reading: str = "max"


def variants() -> list[Variant]:
    default, batches = [Fit(s) for s in SETS], [Fit(s, batch_size=32) for s in SETS]
    return [
        Variant("Defaults", default),
        *(Variant(f"K = {k}", [Fit(s, k=k) for s in SETS]) for k in (1, 2, 5, 10)),
        *(Variant(f"Epochs × {n}", [Fit(s, length=n) for s in SETS]) for n in (0.1, 0.3, 3)),
        Variant("Eq. 14, negatives clipped", default, "clipped"),
        Variant("Eq. 14, the label's own share", default, "label"),
        Variant("Batches of 32", batches),
        Variant("Batches of 32, negatives clipped", batches, "clipped"),
        Variant("One-hot nominal features", [Fit("income", nominal="one-hot")]),
    ]


def published_cells() -> list[tuple[str, str]]:
    """The sets and aggregators whose ECE after LDLCC can be read in Table 1."""
    cells = product(SETS, AGGREGATORS)
    return [cell for cell in cells if published_ece(*cell, "ldlcc") is not None]


def all_fits(n_seeds: int) -> list[Fit]:
    """Each distinct fit once, the aggregations first."""
    fits = [
        Fit(s, name, method) for method in ("none", "ldlcc") for s in SETS for name in AGGREGATORS
    ]
    fits += [Fit(name, aggregator, k=2) for name, aggregator in published_cells()]
    fits += [Fit(s, method=method) for s in SETS for method in CALIBRATORS | ABLATIONS]
    fits += [fit for variant in variants() for fit in variant.fits]
    return seeded(fits, n_seeds)


def seeded(fits: list[Fit], n_seeds: int) -> list[Fit]:
    return list(dict.fromkeys(fit.with_seed(seed) for fit in fits for seed in range(n_seeds)))
