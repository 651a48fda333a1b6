"""Simulated audits, held to the verdicts that 681eab9 gave them."""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest

from ldlcc_ref.downstream.accuracy import AccuracyPlan
from ldlcc_ref.downstream.audit import judge
from ldlcc_ref.downstream.budget import BudgetPlan, plan_budget
from ldlcc_ref.downstream.class_plan import plan_class
from ldlcc_ref.downstream.draw import Lineup
from ldlcc_ref.downstream.one_class import ClassPlan

RECORDS = json.loads(Path(__file__).with_name("verdicts_681eab9.json").read_text())


def job(seed):
    """A lineup, its shuffle, the expert's answers, and the items that the expert is unsure of."""
    random = np.random.RandomState(seed)  # its stream never changes
    N = random.choice([60, 400, 3000])
    doubt = random.rand(N) ** random.choice([3, 10, 40])
    labels = random.choice(3, N, p=[0.6, 0.25, 0.15])
    wrong = random.rand(N) < doubt * random.choice([0.3, 1]) + random.choice([0, 0.05])
    truth = np.where(wrong, (labels + random.randint(1, 3, N)) % 3, labels)
    labels[doubt > 0.99] = -1
    settled = random.rand(N) < random.choice([0, 0.1])
    order = np.argsort(doubt)
    lineup = Lineup(np.where(settled, truth, labels), order, doubt[order], settled)
    return lineup, random.permutation(N), truth, random.rand(N) < random.choice([0, 0, 0.02])


def verdicts(plan, seed):
    """After half of the first sheet, all of it, and ever more of the doubtful end."""
    lineup, shuffle, truth, unsure = job(seed)
    first = judge(plan, lineup, shuffle).to_answer
    ends = [lineup.order[round(share * len(truth)) :] for share in (1, 0.9, 0.6, 0.2)]
    found = []
    for seen in [first[::2]] + [np.append(first, end) for end in ends]:
        asked = np.isin(np.arange(len(truth)), seen)
        answers = np.where(asked & ~unsure, truth, -1)
        verdict = judge(plan, lineup, shuffle, answers, asked & unsure)
        found.append(
            {
                "statement": [verdict.shown, verdict.most_wrong, verdict.recall, verdict.precision],
                "sheet": zlib.crc32(str(verdict.to_answer.tolist()).encode()),
            }
        )
    return found


def recorded(kind):
    return [pytest.param(r, id=str(r["seed"])) for r in RECORDS if r["kind"] == kind]


@pytest.mark.parametrize("record", recorded("accuracy"))
def test_a_ladder_of_one_look_gives_the_statements_of_681eab9(record):
    target, risk, k, n = record["plan"]
    found = verdicts(AccuracyPlan(target, risk, (k,), (n,)), record["seed"])
    assert [v["statement"] for v in found] == [v["statement"] for v in record["verdicts"]]
    assert found[0]["sheet"] == record["verdicts"][0]["sheet"]
    *_, unsure = job(record["seed"])
    if not unsure.any():
        assert found[1]["sheet"] == record["verdicts"][1]["sheet"]


@pytest.mark.parametrize("record", recorded("budget"))
def test_a_budget_is_planned_and_judged_as_at_681eab9(record):
    plan = plan_budget(job(record["seed"])[0], 40, 0.05)
    assert plan == BudgetPlan(*record["plan"])
    assert verdicts(plan, record["seed"]) == record["verdicts"]


@pytest.mark.parametrize("record", recorded("class"))
def test_one_class_is_planned_and_judged_as_at_681eab9(record):
    plan = plan_class(job(record["seed"])[0], *record["plan"][:4])
    assert plan == ClassPlan(*record["plan"])
    assert verdicts(plan, record["seed"]) == record["verdicts"]
