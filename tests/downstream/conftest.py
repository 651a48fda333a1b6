import numpy as np
import pytest

from ldlcc_ref.downstream.audit import judge
from ldlcc_ref.downstream.draw import Lineup


@pytest.fixture(scope="session")
def lineup_of():
    def build(labels, doubt=0.0, settled=False):
        """Equal doubts stay in the order of the items."""
        doubt = np.broadcast_to(doubt, len(labels)).astype(float)
        order = np.argsort(doubt, kind="stable")
        return Lineup(np.array(labels), order, doubt[order], np.full(len(labels), settled))

    return build


@pytest.fixture(scope="session")
def sheets():
    def answer(plan, lineup, shuffle, truth, unsure=False):
        """The verdict and the answers after each sheet, until nothing new is asked for."""
        asked, steps = np.zeros(len(truth), bool), []
        verdict = judge(plan, lineup, shuffle)
        while not steps or not asked[verdict.to_answer].all():
            asked[verdict.to_answer] = True
            answers = np.where(asked & ~np.array(unsure), truth, -1)
            verdict = judge(plan, lineup, shuffle, answers, asked & unsure)
            steps.append((verdict, answers))
        return steps

    return answer
