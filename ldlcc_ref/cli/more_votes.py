"""ldlcc more-votes."""

from argparse import ArgumentParser, Namespace

from ldlcc_ref.cli.flags import at_least
from ldlcc_ref.cli.terminal import say
from ldlcc_ref.downstream.next_votes import LEAST_GAIN, next_votes
from ldlcc_ref.downstream.review import trusted_confidence
from ldlcc_ref.formats import check_outputs, counted, read_result, write_table


def more_votes(options: Namespace) -> None:
    """List the items on which one more crowd vote is worth most."""
    check_outputs([options.output], [options.result])
    result = read_result(options.result)
    confidence = trusted_confidence(result.confidence, result.status)
    chosen = next_votes(confidence, result.votes, options.budget)
    rows = chosen.items.tolist()
    columns = {
        "item": [result.items[row] for row in rows],
        "votes": result.votes[rows],
        "confidence": result.confidence[rows],
        "gain": chosen.gain.round(4),
    }
    write_table(options.output, columns)
    if not rows:
        say(
            f"More votes will no longer help: on no item should {1 / LEAST_GAIN:.0f} of them fix "
            "one label. Turn to an expert, with ldlcc sheet."
        )
        return
    say(
        f"Buy one more vote, from a new worker, on each of {counted(len(rows), 'item')}. As a "
        f"rough estimate, that will fix {chosen.gain.sum():,.1f} wrong labels."
    )
    if len(rows) < options.budget:
        say(f"No other item is worth a vote now, so keep the other {options.budget - len(rows):,}.")
    say("Then label the job again and repeat: several small rounds do better than a large one.")


def add_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument
    flag("result", metavar="RESULT", help="what ldlcc label or calibrate wrote")
    flag("--budget", type=at_least(1), metavar="N", required=True, help="votes to buy this round")
    flag("-o", "--output", metavar="FILE", help="default: CSV on stdout")
