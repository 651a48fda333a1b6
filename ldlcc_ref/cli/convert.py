"""ldlcc convert."""

from argparse import Namespace

import numpy as np

from ldlcc_ref.cli.inputs import sources_of
from ldlcc_ref.cli.terminal import say, say_each
from ldlcc_ref.formats import check_outputs, write_table
from ldlcc_ref.job.inputs import read_vote_file
from ldlcc_ref.job.summary import rows_line
from ldlcc_ref.votes import Votes


def convert(options: Namespace) -> None:
    """Rewrite votes from any layout as item,worker,label. An unknown worker is left empty."""
    check_outputs([options.output], [*options.votes, options.classes, options.missing])
    file = read_vote_file(sources_of(options))
    write_votes(options.output, file.votes)
    say(rows_line(file))
    say_each("note", file.notes)


def write_votes(path: str | None, votes: Votes) -> None:
    columns = {
        "item": np.array(votes.items, object)[votes.item],
        "worker": np.array(votes.workers, object)[votes.worker],
        "label": np.array(votes.classes, object)[votes.label],
    }
    write_table(path, columns)
