"""The loops of `search.py`. Callers import this module late, since loading Numba is slow."""

import numpy as np

from ..checks import Floats, Ints, Mask
from .jit import kernel, subroutine


@subroutine
def squared_distance(X: Floats, i: int, j: int) -> float:
    """Eq. 6 without its root, in float64, summed from the first column to the last."""
    total = 0.0
    for m in range(X.shape[1]):
        difference = np.float64(X[i, m]) - np.float64(X[j, m])
        total += difference * difference
    return total


@subroutine
def offer(X: Floats, i: int, j: int, low: float, high: float, best: Ints, ranges: Floats) -> None:
    """Put j in i's sorted list best[i] (K,) if it belongs there, given low <= d_ij^2 <= high.

    ranges[i] (K, 2) holds such bounds for the listed items. Where two ranges overlap, Eq. 6
    decides and then the lower index, so the order is always the exact one.
    """
    k = best.shape[1]
    for slot in range(k - 1, -1, -1):
        rival = best[i, slot]
        rival_low, rival_high = ranges[i, slot, 0], ranges[i, slot, 1]
        if low <= rival_high and rival_low <= high:
            if low < high:
                low = high = squared_distance(X, i, j)
            if rival_low < rival_high:
                rival_low = rival_high = squared_distance(X, i, rival)
                ranges[i, slot, 0] = ranges[i, slot, 1] = rival_low
        if low > rival_high or (low == rival_high and j > rival):
            break
        if slot + 1 < k:
            best[i, slot + 1] = rival
            ranges[i, slot + 1, 0], ranges[i, slot + 1, 1] = rival_low, rival_high
        best[i, slot] = j
        ranges[i, slot, 0], ranges[i, slot, 1] = low, high


@kernel
def screen_tile(
    X: Floats,
    products: Floats,
    corner: tuple[int, int],
    n_candidates: int,
    screen: Floats,
    unit: float,
    best: Ints,
    ranges: Floats,
) -> None:
    """Offer, both ways, each pair i < j of a tile that could enter either item's list.

    `products` holds z_i . z_j from the pair `corner` on. The rows of `screen` (3, N) and `unit`
    are explained in `tiles._screen`.
    """
    top, left = corner
    base, slack, reach = screen[0], screen[1], screen[2]
    width = products.shape[1]
    column_base = base[left : left + width]
    column_reach = reach[left : left + width]
    octets = np.zeros((width + 7) // 8, np.uint64)
    near = octets.view(np.uint8)  # a flag for each column, so one test can skip eight of them
    for row in range(min(len(products), n_candidates - top)):
        i = top + row
        base_i, reach_i = base[i], reach[i]
        for column in range(width):  # no branch, so the compiler uses SIMD
            gap = base_i + column_base[column] - products[row, column]
            near[column] = gap <= max(reach_i, column_reach[column])
        for octet in range(len(octets)):
            if not octets[octet]:
                continue
            for j in range(max(left + 8 * octet, i + 1), left + min(8 * octet + 8, width)):
                gap = base_i + base[j] - products[row, j - left]
                if gap > reach[i] and gap > reach[j]:
                    continue
                low = gap * unit
                high = (np.float64(gap) + slack[i] + slack[j]) * unit
                if gap <= reach[i] and j < n_candidates:
                    offer(X, i, j, low, high, best, ranges)
                    reach[i] = ranges[i, -1, 1] / unit
                if gap <= reach[j]:
                    offer(X, j, i, low, high, best, ranges)
                    reach[j] = ranges[j, -1, 1] / unit


@kernel
def search_tree(
    X: Floats, rows: Ints, tree: tuple[Ints, Floats, Floats], best: Ints, ranges: Floats
) -> None:
    """Fill the lists of `rows` from `kdtree._tree`, going into the nearer box first.

    Distances to boxes and to a leaf's rows are summed just as in `squared_distance`, so rounding
    cannot put a box beyond a row inside it.
    """
    leaves, values, boxes = tree
    stack = np.empty(64, np.uint32)  # the nodes still to visit
    gaps = np.empty(64)  # and the squared distances to their boxes
    distances = np.empty(leaves.shape[1])
    for i in rows:
        stack[0] = 1
        gaps[0] = 0.0
        size = 1
        reach = np.inf
        while size:
            size -= 1
            node, gap = stack[size], gaps[size]
            while node < len(leaves) and gap <= reach:
                left = right = 0.0
                for m in range(X.shape[1]):
                    x = np.float64(X[i, m])
                    corners = boxes[node, m]
                    left += (min(max(x, corners[0]), corners[1]) - x) ** 2
                    right += (min(max(x, corners[2]), corners[3]) - x) ** 2
                stack[size] = 2 * node + (left <= right)  # the further child waits
                gaps[size] = max(left, right)
                size += 1
                node = np.uint32(2 * node + (left > right))
                gap = min(left, right)
            if gap > reach:
                continue
            leaf = np.uint32(node - len(leaves))
            distances[:] = 0
            for m in range(X.shape[1]):
                x = np.float64(X[i, m])
                for slot in range(len(distances)):
                    distances[slot] += (x - values[m, leaf, slot]) ** 2
            for slot in range(len(distances)):
                if distances[slot] <= reach and 0 <= leaves[leaf, slot] != i:
                    offer(X, i, leaves[leaf, slot], distances[slot], distances[slot], best, ranges)
                    reach = ranges[i, -1, 1]


@kernel
def stand_ins(words: Ints, among: Mask, k: int) -> Ints:
    """For each row (N,), itself, or its (k + 1)th copy `among` the candidates if it is later.

    `words` is X's bytes as uint32. Rows are found in a hash table with linear probing.
    """
    size = 2 * len(words)
    holder = np.full(size, -1)
    copies = np.zeros(size, np.int64)
    result = np.arange(len(words))
    for i in np.flatnonzero(among):
        digest = np.uint64(1)
        for word in words[i]:
            digest = (digest ^ word) * np.uint64(0x9E3779B97F4A7C15)
            digest ^= digest >> np.uint64(32)
        slot = np.int64(digest % np.uint64(size))
        while holder[slot] >= 0 and not np.array_equal(words[holder[slot]], words[i]):
            slot = (slot + 1) % size
        if copies[slot] <= k:
            holder[slot] = i
            copies[slot] += 1
        result[i] = holder[slot]
    return result
