"""Draw the README's picture: the reliability of each method on the job of `ldlcc demo`."""

import argparse
from pathlib import Path

from matplotlib.figure import Figure

from ldlcc_ref import label_items
from ldlcc_ref.cli.demo import compare_methods
from ldlcc_ref.paper.checks import no_progress
from ldlcc_ref.report import plot_reliability
from ldlcc_ref.simulation import simulate_job


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.demo_picture", description=__doc__)
    parser.add_argument("picture", type=Path, help="such as docs/images/demo.png")
    path = parser.parse_args().picture
    job = simulate_job()
    confidences, right = compare_methods(job, label_items(job.votes, job.features), 0, no_progress)
    shares = confidences.pop("vote shares")
    figure = Figure((8.5, 3.7), dpi=100, layout="constrained")
    for ax, (name, confidence) in zip(figure.subplots(1, 2), confidences.items(), strict=True):
        plot_reliability(ax, confidence, right, raw_confidence=shares)
        ax.set_title(f"{name}, on simulated votes", loc="left", pad=26, weight="bold")
    figure.savefig(path)


if __name__ == "__main__":
    main()
