"""The page that goes to a client with the delivered labels."""

from ldlcc_ref.delivery import Delivery
from ldlcc_ref.delivery.final import percent
from ldlcc_ref.report.markup import Html, bullets, document, paragraph, section, table, tag
from ldlcc_ref.report.style import STYLE

_STYLE = """
main { max-width: 820px }
code { white-space: normal; overflow-wrap: anywhere }
p.warnings { padding-left: 14px }
.counts :is(th, td):not(:first-child) { text-align: right }
"""


def render_certificate(delivery: Delivery, title: str = "Delivered labels") -> str:
    """A self-contained HTML page, to be saved as UTF-8. It names no item and no worker.

    >>> from ldlcc_ref.delivery import deliver, next_sheet
    >>> result = {"item": range(500), "label": ["cat"] * 500, "confidence": [0.999] * 500}
    >>> "not yet shown" in render_certificate(deliver(result, [next_sheet(result).columns]))
    True
    """
    figures = delivery.figures
    total, answered, corrected = figures["items"], figures["answered"], figures["corrected"]
    audit = figures["audit_answered"], figures["audit_corrected"]
    header = tag(
        "header",
        paragraph(title, kind="soft"),
        tag("h1", delivery.statement),
        "" if delivery.shown else paragraph(delivery.next_step, kind="warnings"),
        tag("div", tag("span", style=f"width: {1 - answered / total:.1%}"), kind="split"),
        tag(
            "div",
            _part(f"{total - answered:,} kept", "as they were, without the expert's answer"),
            _part(f"{answered:,} from the expert", f"who changed {corrected:,} of them"),
            kind="pair",
        ),
    )
    counts = [
        (f"Random audit of {figures['audit_size']:,} items", *audit),
        ("Review of further items", answered - audit[0], corrected - audit[1]),
    ]
    method = section(
        "How the labels were checked",
        paragraph(
            "The labels were first frozen, and put in order from the most trusted to the least.",
            "The expert was given a random sample, without the labels or the votes.",
            "The errors in that sample set how far down the order labels could be kept,",
            "and the rest went to the expert for review. Every answer replaced the earlier label.",
        ),
        table(
            ["Step", "Answered", "Changed"],
            [(step, f"{asked:,}", f"{changed:,}") for step, asked, changed in counts],
            "counts",
        ),
        paragraph(f"The expert was unsure of {figures['unsure']:,}; each counts as an error.")
        if figures["unsure"]
        else "",
    )
    meaning = [
        f"No more than {figures['most_wrong']:,} of the {total:,} labels differ from what the "
        f"expert would answer, unless the sample was unlucky. The chance of drawing a sample that "
        f"misleads is at most {percent(figures['risk'])}, however good or bad the crowd is.",
        "The labels are compared with the expert's answers, and the expert can be wrong too.",
        "The figure is for the whole file. A single class or a subset may be less accurate.",
        "It assumes that the audit was drawn once, and answered without seeing the labels.",
    ]
    body = tag(
        "main",
        header,
        method,
        section("What the statement means", bullets(meaning)),
        paragraph("The audit's ticket:", tag("code", figures["ticket"]), kind="soft"),
    )
    return document(title, STYLE + _STYLE, body)


def _part(heading: str, text: str) -> Html:
    return tag("div", tag("b", heading), text, kind="part")
