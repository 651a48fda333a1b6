"""Line 19 of Algorithm 1 against PyTorch, scikit-learn and its own matrix products."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from sklearn.neural_network import MLPRegressor

from benchmarks.datasets import PAPER_SETS, load, set_names
from benchmarks.speed.measure import Row, race, require
from ldlcc_ref import majority_vote, refine, standardize
from ldlcc_ref.paper.checks import Floats
from ldlcc_ref.paper.fast.gradients import aligned
from ldlcc_ref.paper.network import HIDDEN_UNITS, Network, initial_network
from ldlcc_ref.paper.training import squared_error, train

RATE = 0.001


def start(X: Floats, targets: Floats) -> tuple[Network, np.random.Generator]:
    """The same weights and the same shuffles for every side."""
    rng = np.random.default_rng(0)
    return initial_network((X.shape[1], *HIDDEN_UNITS, targets.shape[1]), rng, np.float32), rng


def ours(X: Floats, targets: Floats, epochs: int, batch: int | None = None) -> Floats:
    network, rng = start(X, targets)
    loss = squared_error(targets)
    return train(network, X, loss, rng, epochs=epochs, learning_rate=RATE, batch_size=batch)


def pytorch(
    X: Floats, targets: Floats, epochs: int, batch: int | None = None, fused: bool | None = None
) -> Floats:
    network, rng = start(X, targets)
    modules: list[torch.nn.Module] = []
    for weights, biases in network.layers:
        linear = torch.nn.Linear(*weights.shape)
        linear.load_state_dict({"weight": torch.tensor(weights.T), "bias": torch.tensor(biases)})
        modules += [linear, torch.nn.ReLU()]
    model = torch.nn.Sequential(*modules[:-1])
    adam = torch.optim.Adam(model.parameters(), RATE, fused=fused)
    inputs, wanted, losses = torch.tensor(X), torch.tensor(targets), np.zeros(epochs)
    for epoch in range(epochs):
        for rows in torch.tensor(rng.permutation(len(X))).split(batch) if batch else [slice(None)]:
            adam.zero_grad()
            x = inputs[rows]
            loss = torch.nn.functional.mse_loss(model(x), wanted[rows], reduction="sum") / len(x)
            loss.backward()
            adam.step()
            losses[epoch] += loss.item() * len(x) / len(X)
    return losses


def scikit_learn(X: Floats, targets: Floats, epochs: int) -> None:
    options = {"batch_size": len(X), "max_iter": epochs, "n_iter_no_change": epochs}
    model = MLPRegressor(
        hidden_layer_sizes=HIDDEN_UNITS, alpha=0, shuffle=False, random_state=0, **options
    )
    with warnings.catch_warnings(action="ignore"):  # it warns of stopping at max_iter
        model.fit(X, targets)
    require(model.n_iter_ == epochs, "scikit-learn stopped early")


def bare_products(X: Floats, targets: Floats, epochs: int) -> None:
    """The three forward and five backward products of an epoch, into buffers made once."""
    weights = [w for w, _ in start(X, targets)[0].layers]
    a = [X]
    for w in weights:
        a.append(aligned(a[-1] @ w))
    gradients, deltas = [aligned(w) for w in weights], [aligned(layer) for layer in a[1:]]
    for _ in range(epochs):
        for layer, w in enumerate(weights):
            np.matmul(a[layer], w, out=a[layer + 1])
        for layer in (2, 1, 0):
            np.matmul(a[layer].T, deltas[layer], out=gradients[layer])
            if layer:
                np.matmul(deltas[layer], weights[layer].T, out=deltas[layer - 1])


def measure(data: Path, quick: bool) -> Iterator[Row]:
    if missing := sorted(set(PAPER_SETS).difference(set_names(data))):
        print(f"training: skipped, since {data} lacks {', '.join(missing)}")
        return
    epochs, repeats = (10, 1) if quick else (1000, 5)
    for name in PAPER_SETS:
        job = load(data, name, nominal="codes")
        scaled = standardize(job.features)
        problem = scaled.astype("f4"), refine(scaled, majority_vote(job.votes)).targets.astype("f4")
        full = {
            "ours": ours,
            "PyTorch": pytorch,
            "PyTorch with fused Adam": partial(pytorch, fused=True),
            "MLPRegressor": scikit_learn,
            "products": bare_products,
        }
        race({side: partial(fit, *problem, 2) for side, fit in full.items()}, 1)  # warm up
        times, losses = race(
            {s: partial(fit, *problem, epochs) for s, fit in full.items()}, repeats
        )
        require(np.allclose(losses["ours"][:10], losses["PyTorch"][:10], rtol=1e-3), name)
        for peer in ("PyTorch", "PyTorch with fused Adam", "MLPRegressor"):
            yield Row(f"{name}: against {peer}", times["ours"], times[peer])
        yield Row(f"{name}: against its bare products", times["ours"], times["products"], cost=True)

        sides = "ours", "PyTorch with fused Adam"
        times, losses = race({s: partial(full[s], *problem, epochs // 5, 32) for s in sides}, 2)
        require(np.isclose(*(losses[side][0] for side in sides), rtol=1e-2), f"{name}, batches")
        what = f"{name}, {epochs // 5} epochs in batches of 32: against fused Adam"
        yield Row(what, *times.values())
