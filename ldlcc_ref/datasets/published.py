"""The cells of the paper's Table 1 that can be placed in our partly illegible copy.

LabelMe's cells for Crowd Layer before, and for MNLDP and KFNN after, are placed by the tabs alone.
"""

_ROWS = ("music", "labelme", "income", "average")
_COLUMNS = {
    ("mv", "none"): (0.1263, 0.1078, 0.0402, 0.0914),
    ("mv", "ldlcc"): (0.1113, 0.0756, 0.0499, 0.0790),
    ("iwmv", "none"): (0.0874, 0.0983, 0.0883, 0.0913),
    ("iwmv", "ldlcc"): (0.0930, 0.0678, 0.0776, 0.0795),
    ("cl", "none"): (None, 0.2017, None, 0.2296),
    ("cl", "ldlcc"): (0.0956, 0.1173, 0.1099, 0.1076),
    ("mnldp", "none"): (None, 0.1840, None, 0.1739),
    ("mnldp", "ldlcc"): (None, 0.1193, None, 0.1284),
    ("lagnn", "none"): (None, 0.2174, None, 0.2188),
    ("lagnn", "ldlcc"): (None, None, None, 0.1818),
    ("kfnn", "none"): (None, None, None, 0.3241),
    ("kfnn", "ldlcc"): (None, 0.2113, None, 0.2353),
    ("eldp", "none"): (0.4182, 0.2988, 0.0289, 0.2486),
    ("eldp", "ldlcc"): (None, None, None, 0.1636),
}


def published_ece(data_set: str, aggregator: str, method: str) -> float | None:
    """`data_set` may be "average". `method` is "none" before calibration, or "ldlcc"."""
    return _COLUMNS[aggregator, method][_ROWS.index(data_set)]
