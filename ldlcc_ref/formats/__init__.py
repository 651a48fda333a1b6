"""Files in and out. Bad input raises a ValueError that names the file, the cause and the remedy.

The names outside `__all__` serve the rest of this package, and are not public.
"""

from ldlcc_ref.formats.features import FeatureFile, read_features
from ldlcc_ref.formats.gold import GoldFile, read_classes, read_gold
from ldlcc_ref.formats.layouts import VOTE_FORMATS as VOTE_FORMATS
from ldlcc_ref.formats.messages import counted as counted
from ldlcc_ref.formats.messages import listing as listing
from ldlcc_ref.formats.messages import printable as printable
from ldlcc_ref.formats.messages import show as show
from ldlcc_ref.formats.outputs import check_outputs as check_outputs
from ldlcc_ref.formats.outputs import replacing as replacing
from ldlcc_ref.formats.results import RESULT_COLUMNS as RESULT_COLUMNS
from ldlcc_ref.formats.results import DistributionFile, ResultFile, read_distributions, read_result
from ldlcc_ref.formats.spellings import MISSING_WORDS as MISSING_WORDS
from ldlcc_ref.formats.spellings import guard as guard
from ldlcc_ref.formats.spellings import id_key as id_key
from ldlcc_ref.formats.spellings import label_key as label_key
from ldlcc_ref.formats.spellings import match_ids as match_ids
from ldlcc_ref.formats.spellings import matched_spellings as matched_spellings
from ldlcc_ref.formats.tables.content import TextColumns as TextColumns
from ldlcc_ref.formats.tables.content import read_columns as read_columns
from ldlcc_ref.formats.tables.headers import GOLD
from ldlcc_ref.formats.tables.headers import find_columns as find_columns
from ldlcc_ref.formats.tables.headers import header_key as header_key
from ldlcc_ref.formats.tables.sources import PathLike as PathLike
from ldlcc_ref.formats.votes import VoteFile, read_votes
from ldlcc_ref.formats.writing import write_files as write_files
from ldlcc_ref.formats.writing import write_table as write_table

GOLD_NAMES = GOLD

__all__ = [
    "DistributionFile",
    "FeatureFile",
    "GoldFile",
    "ResultFile",
    "VoteFile",
    "read_classes",
    "read_distributions",
    "read_features",
    "read_gold",
    "read_result",
    "read_votes",
]
