"""The stated limits on input, far above any real job."""

MAX_CLASSES = 10_000
MAX_QUESTIONS = 1_000  # and check-boxes, in one job
MAX_COLUMNS = 100_000
MAX_CELL = 1_000_000  # characters
MAX_LINE = 8_000_000  # bytes, in a table or JSON Lines
MAX_DEPTH = 100  # levels of lists and objects inside each other
MAX_COUNTED = 10_000_000  # the sum of a table of counts
MAX_CELLS = 250_000_000  # where a tiny file can stand for many: Parquet, JSON, sparse data
MAX_EMPTY_CELLS = 5_000_000  # up to the last filled row and column of a sheet
MAX_UNPACKED = 2**30  # bytes from one gzip file, zip file, workbook or pipe


def check_size(name: str, n_rows: int, n_columns: int) -> None:
    """Refuse a table with too many columns or cells, before memory is spent on it."""
    if n_columns > MAX_COLUMNS:
        raise ValueError(
            f"{name} is above the limit of {MAX_COLUMNS:,} columns; "
            "use a row for each vote, or fewer features"
        )
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"{name} spans {n_columns:,} columns and more than the limit of {MAX_CELLS:,} cells; "
            "keep only the columns needed, or split it"
        )
