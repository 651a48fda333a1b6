import pickle
import shlex

from hypothesis import given
from hypothesis import strategies as st

from ldlcc_ref.errors import InputError, Message, Option, with_flags
from ldlcc_ref.formats import read_classes


def test_options_are_respelled_and_a_users_text_is_not():
    advice = Message("pass ", Option("skip_others", True), " and ", Option("classes", ["a b", "c"]))
    error = InputError("the label '--format wide' is new; ", advice)
    start = "the label '--format wide' is new; pass "
    assert str(error) == start + "skip_others=True and classes=['a b', 'c']"
    assert with_flags(error) == start + "--skip-others and --classes 'a b,c'"
    assert [option.name for option in error.options] == ["skip_others", "classes"]


def test_a_list_whose_names_hold_commas_reads_back():
    names = ["low, or none", 'the "best"', "high"]
    assert read_classes(shlex.split(Option("classes", names).as_flag())[1]) == names


def test_an_error_crosses_to_another_process_whole():
    error = InputError("pass ", Option("item", "id"))
    copy = pickle.loads(pickle.dumps(error))
    assert (with_flags(copy), copy.options) == ("pass --item id", error.options)


@given(st.text(st.characters(codec="utf-8"), min_size=1))
def test_a_flag_gives_its_value_when_typed(value):
    words = shlex.split(Option("item", value).as_flag())
    assert words == ([f"--item={value}"] if value.startswith("-") else ["--item", value])
