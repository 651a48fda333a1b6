"""From a finished job to what a model keeps of it."""

from dataclasses import replace
from itertools import compress
from typing import Any

from ldlcc_ref.crossvote.warnings import constant_workers
from ldlcc_ref.errors import InputError
from ldlcc_ref.features import fit_encoder
from ldlcc_ref.job.columns import typed
from ldlcc_ref.job.finished import Finished
from ldlcc_ref.job.history import tally_history
from ldlcc_ref.job.learned import Learned
from ldlcc_ref.job.settings import Settings
from ldlcc_ref.job.steps import rows_of
from ldlcc_ref.job.warnings import warnings_of
from ldlcc_ref.paper.scaling import fit_scaling


def learn(result: Finished) -> Learned:
    if result.applied is not None:
        return result.applied
    job = result.job
    settings = result.settings
    fit = result.calibration
    if settings.correct or (fit is not None and fit.network is None):
        raise InputError("there is no model of noise correction, or of LDLCC without learning")

    learned = Learned(
        classes=tuple(typed(job.classes, job.originals.classes)),
        settings=_kept(settings),
        warnings=tuple(warnings_of(result)),
        withdrawn_by=result.cut.withdrawn_by,
    )
    if job.table is not None:
        learned = replace(learned, encoder=fit_encoder(job.table, settings.nominal))
    if fit is not None:
        assert job.X is not None and result.network_rows is not None
        scaling = fit_scaling(rows_of(job.X, result.network_rows))
        learned = replace(learned, network=fit.network, scaling=scaling)
    if job.votes is not None and settings.aggregator not in ("mv", "crossvote"):
        assert result.outcome.P is not None
        learned = replace(learned, history=tally_history(job.votes, result.outcome.P))
    if job.votes is not None and result.crossvote is not None:
        assumed = result.crossvote.assumed[job.gold < 0]
        learned = replace(
            learned,
            crossvote=result.crossvote.model,
            tested=len(assumed) == 0 or not assumed.all(),
            constant_workers=tuple(compress(job.votes.workers, constant_workers(job.votes))),
        )
    return learned


def _kept(settings: Settings) -> Settings:
    """A function cannot be stored. The workers' history stands in for it, under this name."""
    aggregator: Any = "function" if callable(settings.aggregator) else settings.aggregator
    return Settings(
        aggregator=aggregator,
        method=settings.method,
        nominal=settings.nominal,
        ordered=settings.ordered,
        exclude_workers=settings.exclude_workers,
    )
