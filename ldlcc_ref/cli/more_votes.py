"""ldlcc more-votes."""

from argparse import ArgumentParser, Namespace

from ldlcc_ref.cli import flags
from ldlcc_ref.cli.terminal import say, say_each
from ldlcc_ref.downstream.next_votes import LEAST_GAIN
from ldlcc_ref.formats.messages import counted
from ldlcc_ref.formats.writing import check_outputs, write_files
from ldlcc_ref.job.labels import labels_by_question
from ldlcc_ref.job.stored import votes_to_buy
from ldlcc_ref.job.summary import merged


def more_votes(options: Namespace) -> None:
    """List the items on which one more crowd vote is worth most."""
    check_outputs([options.output], [options.result])
    by_question = labels_by_question(options.result, encoding=options.encoding)
    columns = votes_to_buy(by_question, options.budget)
    write_files([(options.output, columns)], inputs=[options.result])
    say_each("note", merged({question: labels.notes for question, labels in by_question.items()}))
    count = len(columns["item"])
    if count == 0:
        say(
            f"More votes will no longer help: on no item should {1 / LEAST_GAIN:.0f} of them fix "
            "one label. Turn to an expert, with ldlcc sheet."
        )
        return
    rows = counted(count, "row" if "question" in columns else "item")
    say(
        f"Buy one more vote, from a new worker, on each of {rows}. As a rough estimate, that will "
        f"fix {columns['gain'].sum():,.1f} wrong labels."
    )
    if count < options.budget:
        say(f"No other item is worth a vote now, so keep the other {options.budget - count:,}.")
    say("Then label the job again and repeat: several small rounds do better than a large one.")


def add_flags(parser: ArgumentParser) -> None:
    flags.add_result_flags(parser)
    parser.add_argument(
        "--budget", type=flags.at_least(1), metavar="N", required=True, help="votes to buy now"
    )
    flags.add_output_flag(parser)
