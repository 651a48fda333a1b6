"""Readers of files and frames. Bad input raises a ValueError that names the cause and a remedy."""

from ldlcc_ref.formats.class_lists import read_classes
from ldlcc_ref.formats.distributions import DistributionFile, read_distributions
from ldlcc_ref.formats.features import FeatureFile, read_features
from ldlcc_ref.formats.gold import GoldFile, read_gold
from ldlcc_ref.formats.label_tables import read_result
from ldlcc_ref.formats.labels import Labels
from ldlcc_ref.formats.votes import VoteFile, read_questions, read_votes
from ldlcc_ref.formats.writing import check_outputs, replacing, write_files, write_table  # noqa: F401 OLD
from ldlcc_ref.formats.messages import counted, listing  # noqa: F401 OLD
from ldlcc_ref.formats.spellings import label_key  # noqa: F401 OLD
from ldlcc_ref.formats.tables.headers import GOLD_NAMES, find_columns, header_key  # noqa: F401 OLD


def matched_spellings(labels, classes):  # OLD
    from ldlcc_ref.formats.classes import Classes

    return Classes(tuple(classes)).spellings(labels)


__all__ = [
    "DistributionFile",
    "FeatureFile",
    "GoldFile",
    "Labels",
    "VoteFile",
    "read_classes",
    "read_distributions",
    "read_features",
    "read_gold",
    "read_questions",
    "read_result",
    "read_votes",
]
