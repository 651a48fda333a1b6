"""ldlcc review."""

from argparse import Namespace

from ldlcc_ref.cli.terminal import say
from ldlcc_ref.formats import check_outputs, write_table
from ldlcc_ref.job.stored import review_stored


def review(options: Namespace) -> None:
    """Say which labels of a result to accept and which to review, least trustworthy first."""
    check_outputs([options.output], [options.result])
    queue, decision = review_stored(options.result, options.target_accuracy, options.budget)
    write_table(options.output, queue)
    say(decision.line)
