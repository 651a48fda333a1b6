import numpy as np
import pytest

from ldlcc_ref.cli import main
from ldlcc_ref.downstream import next_votes


def test_doubtful_items_with_few_votes_come_first():
    chosen = next_votes([0.9, 0.5, 0.5, np.nan, 1, 0.5], [2, 5, 2, 0, 1, 30], budget=3)
    assert (chosen.items.tolist(), chosen.worthwhile) == ([3, 2, 1], 4)
    assert chosen.gain == pytest.approx([0.25, 0.0625, 0.025])


@pytest.mark.parametrize("votes", [[1], [1, -1]])
def test_bad_counts_are_named(votes):
    with pytest.raises(ValueError, match="votes must"):
        next_votes([0.5, 0.5], votes, 1)


@pytest.mark.parametrize(
    ("row", "listed", "said"),
    [
        ("b,x,0.6,0.6,2,ok", ["b"], "Buy one more vote"),
        ("b,x,0.99,1,1,assumed", ["b"], "Buy one more vote"),
        ("b,x,0.6,0.6,40,ok", [], "no longer help"),
    ],
)
def test_the_command_lists_items_or_says_to_stop(tmp_path, capsys, row, listed, said):
    result = tmp_path / "result.csv"
    result.write_text(
        f"item,label,confidence,raw_confidence,votes,status\na,x,0.99,1,3,ok\n{row}\n"
    )
    assert main(["more-votes", str(result), "--budget", "5"]) == 0
    out, err = capsys.readouterr()
    assert [line.split(",")[0] for line in out.splitlines()] == ["item", *listed]
    assert said in err
