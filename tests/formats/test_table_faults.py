"""The shared samples whose fault lay in the reading of the table."""

import pytest

from ldlcc_ref.errors import InputError
from ldlcc_ref.formats import read_votes
from ldlcc_ref.formats.tables import as_table


@pytest.mark.parametrize(
    ("name", "n_votes", "classes"),
    [
        ("defaults/stray_quote.tsv", 4, {"oak", "elm"}),
        ("defaults/r_wide_na.csv", 7, {"oak", "elm"}),
        ("outside/error_cells.xlsx", 3, {"oak", "elm"}),
        ("outside/merged_items.xlsx", 6, {"oak", "elm", "ash"}),
        ("reading/parquet_nanoseconds.parquet", 12, {"oak", "elm", "ash"}),
        ("reading/xlsx_formula_error_cr.xlsx", 16, {"oak", "elm", "ash"}),
        ("reading/matrix_first_row_recurs.csv", 15, {"0", "1", "2"}),
    ],
)
def test_every_vote_is_read(samples_folder, name, n_votes, classes):
    file = read_votes(samples_folder / "faults" / name)
    assert (len(file.votes), set(file.votes.classes)) == (n_votes, classes)
    assert "header is repeated" not in " ".join(file.notes)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("defaults/second_tab.xlsx", "'week 1', 'week 2'"),
        ("defaults/items_nested.csv", "limit of 100 levels"),
        ("outside/long_ids.xlsx", "round"),
        ("outside/same_name.zip", "2 files called"),
        ("outside/stray_byte.csv", "line 6"),
        ("outside/partitions", "question"),
    ],
)
def test_refusals_name_the_cause(samples_folder, name, cause):
    with pytest.raises(InputError, match=cause):
        read_votes(samples_folder / "faults" / name)


@pytest.mark.parametrize(("name", "word"), [("cp1251", "берёза"), ("items_cp1251", "лист номер 1")])
def test_the_advised_encoding_reads_the_file(samples_folder, name, word):
    path = samples_folder / "faults" / "defaults" / f"{name}.csv"
    with pytest.raises(InputError) as error:
        as_table(path)
    assert as_table(path, encoding=error.value.options[0].value).head[0][-1] == word


def test_ids_and_rows_that_were_lost(samples_folder):
    faults = samples_folder / "faults"
    items = read_votes(faults / "outside/range_index.parquet").votes.items
    assert items == tuple(map(str, range(1, 13)))
    assert as_table(faults / "defaults/items_stray_quote.tsv").n_rows == 60
