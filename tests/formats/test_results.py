import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ldlcc_ref.formats import read_distributions, read_result
from ldlcc_ref.formats.writing import write_table

HEADER = "item,label,confidence,raw_confidence,votes,status"
# As the first release wrote them. These must open in every later one.
STORED = {
    "result.csv": f"{HEADER},p_-1,p_oak\n'=a,-1,0.7,0.5,2,tie+novel,0.7,0.3\n007,,,,0,no_votes,,\n",
    "result.jsonl": '{"item": "=a", "label": "-1", "confidence": 0.7, "raw_confidence": 0.5, '
    '"votes": 2, "status": "tie+novel", "p_-1": 0.7, "p_oak": 0.3}\n'
    '{"item": "007", "label": null, "confidence": null, "raw_confidence": null, '
    '"votes": 0, "status": "no_votes", "p_-1": null, "p_oak": null}\n',
}
letters = st.sampled_from("=+-@'\" ,;\t\r\n1.é") | st.characters(codec="utf-8", min_codepoint=1)
rows = st.tuples(st.text(letters, max_size=5), st.floats(0, 1) | st.just(np.nan))


@pytest.mark.parametrize("name", STORED)
def test_stored_results_open_whole(save, name):
    path = save(STORED[name], name)
    result = read_result(path)
    assert (result.items, result.labels) == (("=a", "007"), ("-1", ""))
    np.testing.assert_array_equal(result.confidence, [0.7, np.nan])
    np.testing.assert_array_equal(result.raw_confidence, [0.5, np.nan])
    assert (result.votes.tolist(), result.status) == ([2, 0], ("tie+novel", "no_votes"))
    np.testing.assert_array_equal(result.others["p_oak"], [0.3, np.nan])
    file = read_distributions(path)
    assert (file.items, file.classes, file.P.tolist()) == (("=a",), ("-1", "oak"), [[0.7, 0.3]])


@settings(max_examples=150)
@given(
    st.dictionaries(st.text(letters, min_size=1, max_size=5), rows, min_size=1),
    st.sampled_from(["csv", "tsv", "jsonl", "parquet"]),
)
def test_any_result_reads_back_exactly(tmp_path_factory, table, suffix):
    path = tmp_path_factory.getbasetemp() / f"result.{suffix}"
    items, (labels, confidence) = tuple(table), zip(*table.values(), strict=True)
    values = items, labels, np.array(confidence), confidence, np.arange(len(items))
    write_table(path, dict(zip(HEADER.split(","), (*values, ["ok"] * len(items)), strict=True)))
    result = read_result(path)
    assert (result.items, result.labels) == (items, labels)
    np.testing.assert_array_equal([result.confidence, result.raw_confidence], [confidence] * 2)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("item,label\na,oak\n", "no column 'confidence'"),
        (f"{HEADER}\na,oak,1.5,1,3,ok\n", "line 2 has a confidence outside"),
        (f"{HEADER}\na,oak,high,1,3,ok\n", "line 2.*'high'"),
        (f"{HEADER}\na,oak,1,1,,ok\n", "line 2 has no whole number"),
        (f"{HEADER}\na,oak,1,1,3,\n", "line 2 has no status"),
        (f"{HEADER}\na,oak,1,1,3,ok\na,elm,1,1,3,ok\n", "line 3 repeats"),
    ],
)
def test_damaged_results(save, content, message):
    with pytest.raises(ValueError, match=message):
        read_result(save(content))
