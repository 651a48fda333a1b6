"""From a result to labels with a guarantee: the expert's sheets, and the final file."""

from ldlcc_ref.delivery.final import Delivery, deliver
from ldlcc_ref.delivery.sheets import Sheet, next_sheet

__all__ = ["Delivery", "Sheet", "deliver", "next_sheet"]
