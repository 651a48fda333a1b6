"""The package's own strategies, in the forms that several test files want."""

from hypothesis import strategies as st

from jobs import vote_triples
from ldlcc_ref import testing


def vote_rows(**limits):
    """Rows (item, worker, label) in any order, with at most one per item and worker."""
    return testing.votes(**limits).map(vote_triples).flatmap(st.permutations)


@st.composite
def aggregated_items(draw, max_items=24):
    P = draw(testing.distributions(max_items))
    return draw(testing.features(len(P))), P
