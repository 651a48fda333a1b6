"""Readers of files and frames. Bad input raises a ValueError that names the cause and a remedy."""

from ldlcc_ref.formats.classes import read_classes
from ldlcc_ref.formats.distributions import DistributionFile, read_distributions
from ldlcc_ref.formats.features import FeatureFile, read_features
from ldlcc_ref.formats.gold import GoldFile, read_gold
from ldlcc_ref.formats.labels import Labels
from ldlcc_ref.formats.results import read_result
from ldlcc_ref.formats.votes import VoteFile, read_questions, read_votes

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
