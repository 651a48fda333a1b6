"""What a job learned: applied to other items, and kept in a file."""

import io
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from ldlcc_ref.aggregators.majority import majority_vote
from ldlcc_ref.crossvote.model import CrossVoteModel
from ldlcc_ref.crossvote.warnings import constant_workers
from ldlcc_ref.features import Encoder, FeatureTable, fit_encoder
from ldlcc_ref.formats import PathLike, write_files
from ldlcc_ref.job.history import History, tally_history
from ldlcc_ref.job.inputs import Job, Vocabulary, read_job
from ldlcc_ref.job.result import LabelResult
from ldlcc_ref.job.settings import Settings, Sources, naming_arguments
from ldlcc_ref.job.steps import Crossed, first_labels, network_rows, rows_of, with_network
from ldlcc_ref.names import as_text
from ldlcc_ref.paper.algorithm import confidence_from_outputs
from ldlcc_ref.paper.network import Network, network_from_arrays, network_to_arrays
from ldlcc_ref.paper.scaling import Scaling, fit_scaling

KIND, VERSION = "ldlcc_ref model", 1
_KEPT_SETTINGS = ("aggregator", "method", "nominal", "ordered", "exclude_workers")


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A fitted job. Get one from `LabelResult.model` or `load_model`.

    `classes`, `label_items` and `save` are public.

    >>> from ldlcc_ref import label_items, load_model
    >>> old = [1, 1, 2, 2], ["w1", "w2"] * 2, ["cat", "cat", "dog", "dog"]
    >>> label_items(old).model.save("job.npz")
    >>> load_model("job.npz").label_items(([3, 3], ["w1", "w9"], ["dog", "dog"])).columns["label"]
    ['dog']
    """

    classes: tuple[Any, ...]
    settings: Settings
    warnings: tuple[str, ...]  # the fit's
    encoder: Encoder | None = None
    scaling: Scaling | None = None  # of the network's inputs
    network: Network | None = None
    history: History | None = None
    crossvote: CrossVoteModel | None = None
    tested: bool = True  # the fitted job could test cross-vote's confidences
    constant_workers: tuple[str, ...] = ()  # their votes alone support no confidence

    def __repr__(self) -> str:
        settings = self.settings
        return f"Model({len(self.classes)} classes, {settings.aggregator}, {settings.method})"

    def label_items(
        self,
        votes: Any,
        features: Any = None,
        *,
        probabilities: Any = None,
        item: str | None = None,
        worker: str | None = None,
        label: str | None = None,
        missing: Sequence[Any] = (),
        format: str | None = None,
        target_accuracy: float | None = None,
        budget: int | None = None,
        distribution: bool = False,
    ) -> LabelResult:
        """As `label_items`, but nothing is learned: no item's answer depends on the others."""
        reading: dict[str, Any] = {"item": item, "worker": worker, "label": label, "format": format}
        with naming_arguments():
            sources = Sources(
                votes=votes,
                features=features,
                probabilities=probabilities,
                missing=missing,
                **reading,
            )
            goal: dict[str, Any] = {"target_accuracy": target_accuracy, "budget": budget}
            settings = replace(self.settings, distribution=distribution, **goal)
            return self.apply(self.read_job(sources), settings)

    def save(self, path: PathLike) -> None:
        """Write an .npz file without pickles, whole or not at all."""
        write_files([(path, self.to_bytes())])

    def read_job(self, sources: Sources) -> Job:
        needed = "probabilities" if self.settings.aggregator is None else "votes"
        if getattr(sources, needed) is None or (needed != "votes" and sources.votes is not None):
            raise ValueError(f"the model was fitted to {needed}; give it those")
        if needed == "votes" and sources.probabilities is not None and self.crossvote is None:
            raise ValueError("only a model of cross-vote can use --probabilities beside votes")
        names = tuple(map(as_text, self.classes))
        job = read_job(sources, self.settings, Vocabulary(names, self.encoder))
        job.originals.classes.update(zip(names, self.classes, strict=True))
        return job

    def apply(self, job: Job, settings: Settings) -> LabelResult:
        P, crossed, reached = job.P, None, job.n_votes > 0
        if job.votes is None:
            reached = ~reached
        else:
            crossed = self._crossed(job)
            if crossed is not None and settings.aggregator == "crossvote":
                P = crossed.distribution
            else:
                P = self.history.apply(job.votes) if self.history else majority_vote(job.votes)
        outcome = first_labels(job, settings, P, reached, crossed)
        rows = network_rows(job, outcome)
        if self.network and self.scaling and job.X is not None and rows.any():
            outputs = self.network.predict(self.scaling.apply(rows_of(job.X, rows)))
            reading, labels = settings.ldlcc.get("reading", "max"), outcome.labels[rows]
            confidence = confidence_from_outputs(outputs, reading=reading, labels=labels)
            outcome = with_network(outcome, rows, confidence, outputs)
        return LabelResult(job, settings, outcome, applied=self)

    def _crossed(self, job: Job) -> Crossed | None:
        if (model := self.crossvote) is None or (votes := job.votes) is None:
            return None
        described = None if job.X is None else job.has_features
        P = model.apply(votes, job.X, has_features=described, probabilities=job.P)
        telling = np.array([name not in self.constant_workers for name in votes.workers])
        supported = np.bincount(votes.item, telling[votes.worker], votes.n_items) > 0
        supported |= job.has_features & model.uses_features
        return Crossed(P, ~(supported & self.tested), model.uses_features)

    def to_bytes(self) -> bytes:
        about: dict[str, Any] = {"kind": KIND, "version": VERSION, "warnings": self.warnings}
        plain = (c.item() if isinstance(c, np.generic) else c for c in self.classes)
        about["classes"] = [c if isinstance(c, int | float) else as_text(c) for c in plain]
        about["settings"] = {name: getattr(self.settings, name) for name in _KEPT_SETTINGS}
        about["settings"]["ldlcc"] = self.settings.ldlcc
        parts: dict[str, Mapping[str, Any]] = {}
        if self.encoder is not None:
            about["features"] = self.encoder.names
            about["categories"] = list(self.encoder.categories.items())
            parts["encoder"] = {
                "medians": self.encoder.medians,
                "fewest": self.encoder.fewest_cells,
            }
        if self.network is not None and self.scaling is not None:
            parts |= {"network": network_to_arrays(self.network), "scaling": vars(self.scaling)}
        if self.history is not None:
            about["workers"] = self.history.workers
            parts["history"] = {"counts": self.history.counts}
        if self.crossvote is not None:
            about |= {"tested": self.tested, "constant_workers": self.constant_workers}
            parts["crossvote"] = self.crossvote.to_arrays()
        arrays = {f"{part}.{name}": a for part, named in parts.items() for name, a in named.items()}
        np.savez_compressed(file := io.BytesIO(), about=json.dumps(about).encode(), **arrays)
        return file.getvalue()


def model_of(result: LabelResult) -> Model:
    job, settings, fit = result.job, result.settings, result.calibration
    if settings.correct or (fit is not None and fit.network is None):
        raise ValueError("there is no model of noise correction, or of LDLCC without learning")
    found: dict[str, Any] = {}
    if job.table is not None:
        found["encoder"] = fit_encoder(job.table, settings.nominal)
    if job.X is not None and result.network_rows is not None and fit is not None:
        found |= {
            "network": fit.network,
            "scaling": fit_scaling(rows_of(job.X, result.network_rows)),
        }
    if job.votes is not None and settings.aggregator not in ("mv", "crossvote"):
        assert result.outcome.P is not None
        found["history"] = tally_history(job.votes, result.outcome.P)
    if job.votes is not None and (crossed := result.crossvote) is not None:
        judged = crossed.assumed[job.gold < 0]
        tested = not (len(judged) and judged.all())
        found |= {"crossvote": crossed.model, "tested": tested}
        found["constant_workers"] = tuple(compress(job.votes.workers, constant_workers(job.votes)))
    reading = {key: value for key, value in settings.ldlcc.items() if key == "reading"}
    kept = Settings(ldlcc=reading, **{name: getattr(settings, name) for name in _KEPT_SETTINGS})
    return Model(tuple(result.classes), kept, result.warnings, **found)


def load_model(path: PathLike) -> Model:
    """Open what `Model.save` or `--save-model` wrote, in this release or an earlier one.

    >>> from ldlcc_ref import label_items
    >>> label_items(([1, 1, 2], ["w1", "w2", "w1"], ["cat", "cat", "dog"])).model.save("job.npz")
    >>> load_model("job.npz").classes
    ('cat', 'dog')
    """
    name, version = os.fspath(path), None
    try:
        with open(name, "rb") as stream, np.load(stream, allow_pickle=False) as file:
            about = json.loads(file["about"].item())
            if about["kind"] == KIND and (version := int(about["version"])) == VERSION:
                return _tried(_from_parts(about, dict(file)))
    except OSError as error:
        if error.filename is not None:
            raise ValueError(f"{name} cannot be opened: {error.strerror}") from None
    except Exception:  # zip, zlib, NumPy and JSON each report damage in their own ways
        pass
    if version is not None and version > VERSION:
        raise ValueError(
            f"{name} is a model of format version {version}, but this release reads up to "
            f"version {VERSION}; upgrade ldlcc_ref"
        )
    fault = "is damaged" if version == VERSION else "is not a model of ldlcc_ref, or is damaged"
    raise ValueError(f"{name} {fault}; copy it again, or save the model again")


def _from_parts(about: dict[str, Any], arrays: dict[str, Any]) -> Model:
    parts: dict[str, dict[str, Any]] = {}
    for key, array in arrays.items():
        part, _, name = key.partition(".")
        parts.setdefault(part, {})[name] = array
    settings, found = Settings(**about["settings"]), dict[str, Any]()
    if "features" in about:
        categories = {index: tuple(kinds) for index, kinds in about["categories"]}
        names, medians = tuple(about["features"]), parts["encoder"]["medians"]
        fewest = int(parts["encoder"]["fewest"])
        found["encoder"] = Encoder(names, medians, categories, settings.nominal, fewest)
    if settings.method == "ldlcc":
        found["network"] = network_from_arrays(parts["network"])
        found["scaling"] = Scaling(**parts["scaling"])
    if "workers" in about:
        found["history"] = History(tuple(about["workers"]), parts["history"]["counts"])
    if settings.uses_crossvote:
        found["crossvote"] = CrossVoteModel.from_arrays(parts["crossvote"])
        found |= {"tested": about["tested"], "constant_workers": tuple(about["constant_workers"])}
    return Model(tuple(about["classes"]), settings, tuple(about["warnings"]), **found)


def _tried(model: Model) -> Model:
    """Label one item, so that parts which do not fit together fail now, and not in service."""
    names, sources = (
        list(map(as_text, model.classes)),
        Sources(votes=([0], None, model.classes[-1:])),
    )
    if model.settings.aggregator is None:
        sources = Sources(probabilities=np.eye(1, len(names)), classes=names)
    job = model.read_job(sources)
    if (encoder := model.encoder) is not None:
        blank = FeatureTable(np.full((1, len(encoder.names)), np.nan), encoder.names)
        job = replace(job, X=encoder.encode(blank), has_features=np.ones(1, bool))
    result = model.apply(job, model.settings)
    if not 0 <= result.confidence[0] <= 1 or result.distribution.shape[1] != len(model.classes):
        raise ValueError("the parts do not fit together")
    return model
