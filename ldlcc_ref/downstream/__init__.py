"""Decisions from confidences: what to review or correct, and whom to trust."""

from ldlcc_ref.downstream.agreement import krippendorff_alpha
from ldlcc_ref.downstream.audit import Audit, check_audit, draw_audit
from ldlcc_ref.downstream.correction import Correction, correct_labels
from ldlcc_ref.downstream.draw import Verdict
from ldlcc_ref.downstream.evaluation import Evaluation, evaluate
from ldlcc_ref.downstream.next_votes import NextVotes, next_votes
from ldlcc_ref.downstream.review import ReviewQueue, review_queue
from ldlcc_ref.downstream.workers import WorkerTable, worker_table

__all__ = [
    "Audit",
    "Correction",
    "Evaluation",
    "NextVotes",
    "ReviewQueue",
    "Verdict",
    "WorkerTable",
    "check_audit",
    "correct_labels",
    "draw_audit",
    "evaluate",
    "krippendorff_alpha",
    "next_votes",
    "review_queue",
    "worker_table",
]
