"""A page as a reader's browser takes it."""

from html.parser import HTMLParser

NAMES = ["=1+1", "<script>", "$x$", '"><img src=x>', "$\\bad{$", "&amp;"]


class Page(HTMLParser):
    """`text` is all that is shown, and `rows` the cells of every table's rows."""

    def __init__(self, source):
        super().__init__()
        self.source, self.text, self.tags, self.links, self.rows = source, "", [], [], []
        self.in_cell = False
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for key, value in attrs if key in ("src", "href")]
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th"):
            self.rows[-1].append("")
            self.in_cell = True

    def handle_endtag(self, tag):
        if tag in ("td", "th"):
            self.rows[-1][-1] = " ".join(self.rows[-1][-1].split())
            self.in_cell = False

    def handle_data(self, data):
        if self.tags[-1:] != ["style"]:
            self.text += data
        if self.in_cell:
            self.rows[-1][-1] += data

    def has_in_order(self, *phrases):
        positions = [self.text.index(phrase) for phrase in phrases]
        return positions == sorted(positions)
