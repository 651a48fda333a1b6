"""What every layout of votes is read into."""

from dataclasses import dataclass, field

from ldlcc_ref.checks import Ints
from ldlcc_ref.formats.spellings import label_key
from ldlcc_ref.formats.tables.columns import Column
from ldlcc_ref.formats.tables.table import Table


@dataclass(frozen=True)
class Choices:
    """The columns that the user named."""

    item: str | None = None
    worker: str | None = None
    label: str | None = None

    def refuse(self, name: str, layout: str, *roles: str) -> None:
        for role in roles:
            if getattr(self, role) is not None:
                raise ValueError(
                    f"{name}: the {layout} layout has no {role} column; leave out --{role}"
                )


@dataclass(frozen=True, eq=False)
class Answers:
    """One file's rows, before any is skipped. All columns have one entry per row."""

    table: Table
    lines: Ints
    item: Column
    worker: Column
    label: Column
    void: list[Column] = field(default_factory=list)  # why a row is no vote, or ""


def void_reason(status: str, accepted: tuple[str, ...]) -> str:
    key = label_key(status)
    return "" if key in accepted else f"status {key[:30] or 'empty'}"
