"""Draw the README's picture: the reliability of each method on the job of `ldlcc demo`."""

import argparse
from pathlib import Path

from matplotlib.figure import Figure

from ldlcc_ref import expected_calibration_error
from ldlcc_ref.cli.demo import compare_methods
from ldlcc_ref.report import plot_reliability
from ldlcc_ref.simulation import simulate_job


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.demo_picture", description=__doc__)
    parser.add_argument("picture", type=Path, help="such as docs/images/demo.png")
    path = parser.parse_args().picture
    job = simulate_job()
    by_method = compare_methods(job, seed=0).by_method
    figure = Figure((9, 3.4), dpi=100, layout="constrained")
    axes = figure.subplots(1, len(by_method), sharey=True)
    for ax, (method, (labels, confidence)) in zip(axes, by_method.items(), strict=True):
        right = labels == job.truth
        plot_reliability(ax, confidence, right)
        ax.legend().remove()
        ax.label_outer()
        ece = expected_calibration_error(confidence, right)
        ax.set_title(f"{method}: ECE {ece:.3f}", loc="left", pad=10, weight="bold")
    note = (
        "Simulated votes. The diagonal is ideal, a larger dot holds more labels, and whiskers are "
        "95% intervals."
    )
    figure.supxlabel(note, fontsize="medium")
    figure.savefig(path)


if __name__ == "__main__":
    main()
