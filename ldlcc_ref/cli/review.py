"""ldlcc review."""

from argparse import ArgumentParser, Namespace

from ldlcc_ref.cli import flags
from ldlcc_ref.cli.terminal import say_each, say_lines
from ldlcc_ref.formats.writing import check_outputs, write_files
from ldlcc_ref.job.columns import long_table, queue_columns
from ldlcc_ref.job.labels import labels_by_question
from ldlcc_ref.job.stored import cut_of
from ldlcc_ref.job.summary import merged


def review(options: Namespace) -> None:
    """Say which labels of a result to accept and which to review, least trustworthy first."""
    check_outputs([options.output], [options.result])
    by_question = labels_by_question(options.result, encoding=options.encoding)
    queues = {}
    lines = []
    for question, labels in by_question.items():
        cut = cut_of(labels, options.target_accuracy, options.budget)
        queues[question] = queue_columns(labels.columns, cut.queue)
        lines.append(f"{question}: {cut.line}" if question else cut.line)
    write_files([(options.output, long_table(queues))], inputs=[options.result])
    say_each("note", merged({question: labels.notes for question, labels in by_question.items()}))
    say_lines(lines)


def add_flags(parser: ArgumentParser) -> None:
    flags.add_result_flags(parser)
    flags.add_output_flag(parser)
    flags.add_goal_flags(parser)
