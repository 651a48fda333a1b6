"""Calibrated confidences for crowd labels.

The names below load on first use, so that the command line can set up its process before NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ldlcc_ref.version import __version__ as __version__

_NAMES_BY_MODULE = {
    "aggregators.majority": ["majority_vote"],
    "paper.algorithm": ["Calibration", "calibrate", "confidence_from_outputs"],
    "paper.neighbors": ["nearest_neighbors"],
    "paper.refine": ["Refinement", "refine"],
    "crossvote.algorithm": ["CrossVote", "cross_vote"],
    "formats.features": ["encode_features"],
    "paper.scaling": ["standardize"],
    "job.api": ["label_items", "label_questions", "load_model"],
    "job.result": ["LabelResult", "Model", "QuestionsResult"],
    "paper.metrics": ["auroc", "brier_score", "calibration_bins", "expected_calibration_error"],
    "votes": ["Votes"],
}

if TYPE_CHECKING:
    from ldlcc_ref.aggregators.majority import majority_vote as majority_vote
    from ldlcc_ref.crossvote.algorithm import CrossVote as CrossVote
    from ldlcc_ref.crossvote.algorithm import cross_vote as cross_vote
    from ldlcc_ref.formats.features import encode_features as encode_features
    from ldlcc_ref.job.api import label_items as label_items
    from ldlcc_ref.job.api import label_questions as label_questions
    from ldlcc_ref.job.api import load_model as load_model
    from ldlcc_ref.job.result import LabelResult as LabelResult
    from ldlcc_ref.job.result import Model as Model
    from ldlcc_ref.job.result import QuestionsResult as QuestionsResult
    from ldlcc_ref.paper.algorithm import Calibration as Calibration
    from ldlcc_ref.paper.algorithm import calibrate as calibrate
    from ldlcc_ref.paper.algorithm import confidence_from_outputs as confidence_from_outputs
    from ldlcc_ref.paper.metrics import auroc as auroc
    from ldlcc_ref.paper.metrics import brier_score as brier_score
    from ldlcc_ref.paper.metrics import calibration_bins as calibration_bins
    from ldlcc_ref.paper.metrics import expected_calibration_error as expected_calibration_error
    from ldlcc_ref.paper.neighbors import nearest_neighbors as nearest_neighbors
    from ldlcc_ref.paper.refine import Refinement as Refinement
    from ldlcc_ref.paper.refine import refine as refine
    from ldlcc_ref.paper.scaling import standardize as standardize
    from ldlcc_ref.votes import Votes as Votes
else:
    __all__ = sorted(name for names in _NAMES_BY_MODULE.values() for name in names)

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
