"""ldlcc convert."""

from argparse import Namespace

import numpy as np

from ldlcc_ref.cli.inputs import declared_classes, read_vote_file
from ldlcc_ref.cli.summary import rows_line
from ldlcc_ref.cli.terminal import say, say_each
from ldlcc_ref.formats.outputs import check_outputs
from ldlcc_ref.formats.writing import write_table
from ldlcc_ref.votes import Votes


def convert(options: Namespace) -> None:
    """Rewrite votes from any layout as item,worker,label."""
    check_outputs([options.output], [*options.votes, options.classes, options.missing])
    file = read_vote_file(options, declared_classes(options))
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
