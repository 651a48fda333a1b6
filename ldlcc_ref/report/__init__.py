"""Plots and the job's page, which need the `plot` extra, and the page for delivered labels."""

from ldlcc_ref.report.certificate import render_certificate
from ldlcc_ref.report.page import render_report
from ldlcc_ref.report.plots import plot_acceptance, plot_confidence, plot_reliability

__all__ = [
    "plot_acceptance",
    "plot_confidence",
    "plot_reliability",
    "render_certificate",
    "render_report",
]
