"""Files in and out. Bad input raises a ValueError that names the file, the cause and the remedy.

The names outside `__all__` serve the rest of this package, and are not public.
"""

# mypy: implicit-reexport
# ruff: noqa: F401, I001
from ldlcc_ref.formats.features import FeatureFile, read_features
from ldlcc_ref.formats.class_lists import read_classes
from ldlcc_ref.formats.distributions import DistributionFile, read_distributions
from ldlcc_ref.formats.gold import GoldFile, read_gold
from ldlcc_ref.formats.layouts.presets import VOTE_FORMATS
from ldlcc_ref.formats.messages import counted, listing, printable, show
from ldlcc_ref.formats.results import RESULT_COLUMNS, ResultFile
from ldlcc_ref.formats.results import read_result
from ldlcc_ref.formats.spellings import MISSING_WORDS, guard, id_key, label_key
from ldlcc_ref.formats.spellings import match_ids, matched_spellings
from ldlcc_ref.formats.tables import read_columns
from ldlcc_ref.formats.tables.headers import GOLD_NAMES, find_columns, header_key, names_gold
from ldlcc_ref.formats.tables.sources import PathLike
from ldlcc_ref.formats.votes import VoteFile, read_votes
from ldlcc_ref.formats.writing import check_outputs, replacing, write_files, write_table

__all__ = [
    "DistributionFile", "FeatureFile", "GoldFile", "ResultFile", "VoteFile", "read_classes",
    "read_distributions", "read_features", "read_gold", "read_result", "read_votes",
]  # fmt: skip
