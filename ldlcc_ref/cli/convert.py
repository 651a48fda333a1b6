"""ldlcc convert."""

from argparse import ArgumentParser, Namespace

from ldlcc_ref.cli import flags
from ldlcc_ref.cli.terminal import say
from ldlcc_ref.formats.columns import Columns, long_table, taken
from ldlcc_ref.formats.votes import VoteFile
from ldlcc_ref.formats.writing import check_outputs, write_files
from ldlcc_ref.job.inputs import read_vote_files
from ldlcc_ref.job.options import Options
from ldlcc_ref.job.summary import merged, reading_lines, rows_text


def convert(options: Namespace) -> None:
    """Rewrite votes from any layout as item,worker,label. An unknown worker is left empty."""
    inputs = [*options.votes, options.classes, options.missing]
    check_outputs([options.output], inputs)
    given = Options(options.votes, **flags.reading_of(options))
    files = read_vote_files(given, flags.questions_of(options), given.classes)
    table = long_table({question: _columns(file) for question, file in files.items()})
    write_files([(options.output, table)], inputs=inputs)
    say(*reading_lines(next(iter(files.values()))))
    say(*merged({question: [rows_text(file), *file.notes] for question, file in files.items()}))


def add_flags(parser: ArgumentParser) -> None:
    flags.add_job_flags(parser, "+")
    flags.add_output_flag(parser)


def _columns(file: VoteFile) -> Columns:
    votes = file.votes
    return {
        "item": taken(votes.items, votes.item),
        "worker": taken(votes.workers, votes.worker),
        "label": taken(votes.classes, votes.label),
    }
