import shlex

from hypothesis import given
from hypothesis import strategies as st

from ldlcc_ref.formats import read_classes
from ldlcc_ref.messages import flag


def test_a_list_whose_names_hold_commas_reads_back():
    names = ["low, or none", 'the "best"', "high"]
    assert list(read_classes(shlex.split(flag("classes", names))[1])) == names


@given(st.text(st.characters(codec="utf-8"), min_size=1))
def test_a_flag_gives_its_value_when_typed(value):
    words = shlex.split(flag("item", value))
    assert words == ([f"--item={value}"] if value.startswith("-") else ["--item", value])
