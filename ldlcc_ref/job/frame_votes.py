"""Goes once job/inputs.py calls `read_votes` for frames too."""

from typing import Any

from ldlcc_ref.formats.votes import read_votes
from ldlcc_ref.votes import Votes


class VoteReader:
    def __init__(self, sources: Any, notes: list[str], *, fitting: bool) -> None:
        names = ("format", "item", "worker", "label", "classes", "missing")
        keywords = {name: getattr(sources, name) for name in names}
        self.file = read_votes(sources.votes, batch=not fitting, **keywords)
        self.originals, self.rows = self.file.originals, self.file.row_items
        self.id_column = self.file.item_column
        notes.extend(self.file.notes)

    def votes(self) -> Votes:
        return self.file.votes
