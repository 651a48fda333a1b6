"""ldlcc more-votes."""

from argparse import ArgumentParser, Namespace

import numpy as np

from ldlcc_ref.cli import flags
from ldlcc_ref.cli.terminal import say
from ldlcc_ref.delivery.shown import beside, shown_columns
from ldlcc_ref.downstream.next_votes import LEAST_GAIN, next_votes
from ldlcc_ref.formats.columns import long_table, rows_at
from ldlcc_ref.formats.results import read_labels
from ldlcc_ref.formats.writing import check_outputs, write_files
from ldlcc_ref.messages import counted


def more_votes(options: Namespace) -> None:
    """List the items on which one more crowd vote is worth most."""
    inputs = [options.result, options.items]
    check_outputs([options.output], inputs)
    tables = {}
    trusted = []
    for question, labels in read_labels(options.result, encoding=options.encoding).items():
        if not {"confidence", "votes"} <= labels.columns.keys():
            raise ValueError(
                f"{options.result} lacks confidences or counts of votes; give a result of "
                "ldlcc label"
            )
        tables[question] = {
            "item": labels.items,
            "votes": labels.votes,
            "confidence": labels.confidence,
        }
        trusted.append(np.where(labels.doubted, np.nan, labels.confidence))

    table = long_table(tables)  # all questions share the budget
    chosen = next_votes(np.concatenate(trusted), table["votes"], options.budget)
    columns = rows_at(table, chosen.items)
    columns["gain"] = chosen.gain.round(4)
    shown, notes = shown_columns(
        options.items, columns["item"], options.show, options.item, options.encoding
    )
    write_files([(options.output, columns | beside(columns, shown))], inputs=inputs)

    say(*(f"note: {text}" for text in notes))
    if not len(chosen.items):
        say(
            f"More votes will no longer help: on no item should {1 / LEAST_GAIN:.0f} of them fix "
            "one label. Turn to an expert, with ldlcc sheet."
        )
        return
    say(
        f"Buy one more vote, from a new worker, for each of {counted(len(chosen.items), 'row')}. "
        f"As a rough estimate, that will fix {chosen.gain.sum():,.1f} wrong labels.",
        "Then label the job again and repeat: several small rounds do better than a large one.",
    )


def add_flags(parser: ArgumentParser) -> None:
    flags.add_result_flags(parser)
    parser.add_argument(
        "--budget", type=flags.at_least(1), metavar="N", required=True, help="votes to buy now"
    )
    flags.add_item_flags(parser)
    flags.add_output_flag(parser)
