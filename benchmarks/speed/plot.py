"""Cost against size."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from benchmarks.speed.measure import Row


def cost_against_size(rows: Sequence[Row]) -> Figure:
    figure = Figure((8.5, 3.4), dpi=110, layout="constrained")
    time, memory = figure.subplots(1, 2)
    for curve in dict.fromkeys(row.curve for row in rows if row.curve):
        points = [row for row in rows if row.curve == curve]
        sizes = [row.size for row in points]
        time.loglog(sizes, [row.ours for row in points], "o-", label=curve)
        memory.loglog(sizes, [row.gigabytes for row in points], "o-")
    for ax, label in ((time, "Seconds, file to file"), (memory, "Peak memory, GB")):
        ax.set(xlabel="Simulated votes, five an item", ylabel=label)
        ax.yaxis.set_major_formatter("{x:g}")
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(color="#e6e9ed")
    if time.lines:
        time.legend(frameon=False)
        memory.set_yticks([0.2, 0.5, 1, 2, 4])
        memory.yaxis.set_minor_formatter("")
    return figure
