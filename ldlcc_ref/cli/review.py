"""ldlcc review."""

from argparse import ArgumentParser, Namespace

from ldlcc_ref.cli import flags
from ldlcc_ref.cli.terminal import say
from ldlcc_ref.formats.columns import long_table
from ldlcc_ref.formats.results import read_labels
from ldlcc_ref.formats.writing import check_outputs, write_files
from ldlcc_ref.job.cut import cut_line, cut_of, queue_columns


def review(options: Namespace) -> None:
    """Estimate which labels to accept and which to review, least trustworthy first."""
    check_outputs([options.output], [options.result])
    queues = {}
    lines = []
    for question, labels in read_labels(options.result, encoding=options.encoding).items():
        if "confidence" not in labels.columns:
            raise ValueError(f"{options.result} has no confidences; give a result of ldlcc label")
        queue = cut_of(labels, options.target_accuracy, options.budget)
        queues[question] = queue_columns(labels, queue)
        line = cut_line(labels, queue)
        lines.append(f"{question}: {line}" if question else line)
    write_files([(options.output, long_table(queues))], inputs=[options.result])
    say(*lines)


def add_flags(parser: ArgumentParser) -> None:
    flags.add_result_flags(parser)
    flags.add_output_flag(parser)
    flags.add_goal_flags(parser)
