"""A sheet holds nothing beyond what was asked for, and no answer in it is dropped."""

import re

from hypothesis import given
from hypothesis import strategies as st

from ldlcc_ref.delivery import deliver, next_sheet

CLASSES = ["oak", "elm", "ash"]
ITEMS = [f"leaf{number}" for number in range(12)]
RESULT = {
    "item": ITEMS,
    "label": CLASSES * 4,
    "confidence": [0.5 + number / 25 for number in range(12)],
    "tally": [f"secret tally {number}" for number in range(12)],
    "note": [f"secret note {number}" for number in range(12)],
}
TITLES = ["text", "url", "gold", "label", "answer", "Ticket", "votes", "email", "answer:x", "a,b"]
GOALS = [{"target_accuracy": 0.7}, {"budget": 5}, {"positive": "oak"}]


@given(
    titles=st.lists(st.sampled_from(TITLES), min_size=1, unique=True),
    rows=st.permutations(ITEMS * 2),
    goal=st.sampled_from(GOALS),
    data=st.data(),
)
def test_a_blind_sheet_holds_only_the_cells_that_were_asked_for(titles, rows, goal, data):
    table = {"item": rows} | {title: [f"{title} of {item}" for item in rows] for title in titles}
    show = data.draw(st.none() | st.lists(st.sampled_from(titles), min_size=1, unique=True))
    try:
        sheet = next_sheet(RESULT, items=table, show=show, **goal)
    except ValueError as error:
        assert show is None and "--show" in str(error)
        return
    for item, *cells, ticket in zip(*sheet.columns.values(), strict=True):
        asked_for = [f"{title} of {item}" for title in show]
        assert cells == [*asked_for, None]
        assert re.fullmatch(r"v\d(/[a-z]+=([-0-9a-f.+]+|oak))+", ticket)


CELLS = st.sampled_from(["", "", "oak", "ELM ", "ash", "unsure", "birch"])
REMARKS = st.sampled_from(["", "", "", "oak", "elm", "torn"])


@given(
    changes=st.lists(st.tuples(st.integers(0, 7), CELLS, REMARKS, st.booleans()), max_size=6),
    title=st.sampled_from(["comment", "label", "Answer", "my answer"]),
    goal=st.sampled_from(GOALS),
)
def test_every_answer_is_used_or_refused_by_its_row(changes, title, goal):
    sent = next_sheet(RESULT, **goal).columns
    returned = {"item": [], title: [], "answer": [], "ticket": []}
    for number, answer, remark, keeps_ticket in [(0, "", "", True), *changes]:
        number %= len(sent["item"])
        returned["item"].append(sent["item"][number])
        returned["ticket"].append(sent["ticket"][number] if keeps_ticket else "")
        returned["answer"].append(answer)
        returned[title].append(remark)

    said, faulty = {}, set()
    for row, (item, answer) in enumerate(zip(returned["item"], returned["answer"], strict=True)):
        answer = answer.strip().lower()
        if answer == "birch" or (answer in CLASSES and said.setdefault(item, answer) != answer):
            faulty.add(row)

    try:
        final = deliver(RESULT, returned).columns
    except ValueError as error:
        assert set(map(int, re.findall(r"row (\d+):", str(error)))) == faulty != set()
        return
    assert not faulty
    used = zip(final["item"], final["label"], final["source"], strict=True)
    assert {item: label for item, label, source in used if source == "expert"} == said
    assert list(final)[-1] == "confidence"
