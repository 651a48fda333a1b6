"""ldlcc convert."""

from argparse import ArgumentParser, Namespace

from ldlcc_ref.cli import flags
from ldlcc_ref.cli.inputs import sources_of
from ldlcc_ref.cli.terminal import say_each, say_lines
from ldlcc_ref.formats.writing import check_outputs, write_files
from ldlcc_ref.job.columns import Columns, long_table, typed
from ldlcc_ref.job.inputs import read_question_files, read_vote_file
from ldlcc_ref.job.summary import merged, rows_lines
from ldlcc_ref.votes import Votes


def convert(options: Namespace) -> None:
    """Rewrite votes from any layout as item,worker,label. An unknown worker is left empty."""
    inputs = [*options.votes, options.classes, options.missing]
    check_outputs([options.output], inputs)
    sources = sources_of(options)
    if sources.questions is None:
        files = {"": read_vote_file(sources)}
    else:
        files = read_question_files(sources)
    table = long_table({question: _columns(file.votes) for question, file in files.items()})
    write_files([(options.output, table)], inputs=inputs)
    say_lines(rows_lines(files))
    say_each("note", merged({question: file.notes for question, file in files.items()}))


def add_flags(parser: ArgumentParser) -> None:
    flags.add_job_flags(parser, "+")
    flags.add_output_flag(parser)


def write_votes(path: str, votes: Votes) -> None:
    write_files([(path, _columns(votes))], inputs=())


def _columns(votes: Votes) -> Columns:
    return {
        "item": typed(votes.items, {}, votes.item),
        "worker": typed(votes.workers, {}, votes.worker),
        "label": typed(votes.classes, {}, votes.label),
    }
