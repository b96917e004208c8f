"""Fits a network of the kind that device/network/network.hpp evaluates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from training.tables import Table

SEED = 1
BATCH = 512

# The weights, with a row for each output, and the biases.
Layers = list[tuple[Any, Any]]


@dataclass(frozen=True)
class Monotonic:
    """Bounds the slope of the log-odds in each scaled input: from 0 to twice `bound` in the input's direction of 1
    or -1, and within `bound` of 0 if its direction is 0."""

    directions: Sequence[int]
    bound: float

    def constrain(self, layers: Layers) -> Layers:
        """No weight of the first layer passes the bound, and no later layer can enlarge the largest change."""
        (first, biases), *later = layers
        # The margin is for the rounding of the weights.
        return [(0.999 * self.bound * jnp.tanh(first), self.bound * biases)] + [
            (weights / jnp.maximum(1, jnp.abs(weights).sum(axis=1, keepdims=True)), biases) for weights, biases in later
        ]


def log_odds(layers: Layers, activation: str, residual: np.ndarray, scaled: Any) -> Any:
    values = scaled
    for weights, biases in layers[:-1]:
        values = values @ weights.T + biases
        if activation == "relu":
            values = jnp.maximum(values, 0)
        else:
            first, second = values[:, 0::2], values[:, 1::2]
            values = jnp.stack([jnp.minimum(first, second), jnp.maximum(first, second)], axis=2).reshape(values.shape)
    weights, biases = layers[-1]
    return values @ weights[0] + biases[0] + scaled @ residual


@dataclass(frozen=True)
class Model:
    means: np.ndarray
    scales: np.ndarray
    residual: np.ndarray
    activation: str
    layers: Layers
    # How it was fitted, for the file's record.
    settings: dict[str, Any]
    # "plain" gives the log-odds.
    output: str = "sigmoid"

    def probabilities(self, table: Table) -> np.ndarray:
        scaled = (table.inputs - self.means) / self.scales
        return np.asarray(jax.nn.sigmoid(log_odds(self.layers, self.activation, self.residual, scaled)))


def fit(
    table: Table,
    is_wanted: np.ndarray,
    weights: np.ndarray | None = None,
    steps: int = 20_000,
    hidden_widths: Sequence[int] = (),
    monotonic: Monotonic | None = None,
    weight_decay: float = 0,
) -> Model:
    """Minimises the weighted cross-entropy of the rows that are not held out. The output is the probability that a row
    is wanted. A kernel's network has its own widths, and the others need `hidden_widths`."""
    is_used = ~table.is_held_out
    inputs, labels = table.inputs[is_used], is_wanted[is_used].astype(np.float32)
    shares = np.ones(len(labels)) if weights is None else weights[is_used].astype(np.float64)
    if not np.isfinite(inputs).all() or len(set(labels[shares > 0])) < 2:
        raise ValueError("the table needs finite inputs, and rows of both kinds. Check its source, or use more events.")
    means = np.average(inputs, axis=0, weights=shares).astype(np.float32)
    spreads = np.sqrt(np.average((inputs - means) ** 2, axis=0, weights=shares))
    scales = np.where(spreads > 0, spreads, 1).astype(np.float32)
    residual = (
        np.array(monotonic.directions, np.float32) * np.float32(monotonic.bound) if monotonic else np.zeros_like(means)
    )
    constrain = monotonic.constrain if monotonic else list

    random = np.random.default_rng(SEED)
    widths = table.widths or [inputs.shape[1], *hidden_widths, 1]
    layers = [
        (random.normal(0, before**-0.5, (after, before)).astype(np.float32), np.zeros(after, np.float32))
        for before, after in zip(widths, widths[1:], strict=False)
    ]
    # Rows are drawn in proportion to their weights.
    batches = np.searchsorted(np.cumsum(shares) / shares.sum(), random.random(1 << 22)).clip(max=len(labels) - 1)
    batches = batches.reshape(-1, BATCH)
    optimiser = optax.adamw(optax.cosine_decay_schedule(0.02, steps), weight_decay=weight_decay)

    def loss(layers: Layers, scaled: Any, labels: Any) -> Any:
        odds = log_odds(constrain(layers), table.activation, residual, scaled)
        return optax.sigmoid_binary_cross_entropy(odds, labels).mean()

    @jax.jit
    def descend(layers: Layers, scaled: Any, labels: Any, batches: Any) -> Layers:
        def step(number: Any, carried: tuple[Layers, Any]) -> tuple[Layers, Any]:
            layers, state = carried
            rows = batches[number % len(batches)]
            updates, state = optimiser.update(jax.grad(loss)(layers, scaled[rows], labels[rows]), state, layers)
            return optax.apply_updates(layers, updates), state

        return constrain(jax.lax.fori_loop(0, steps, step, (layers, optimiser.init(layers)))[0])

    fitted = descend(layers, (inputs - means) / scales, labels, batches)
    settings: dict[str, Any] = {"seed": SEED, "rows": len(labels), "optimiser": "adam", "steps": steps, "batch": BATCH}
    if weight_decay:
        settings["weight_decay"] = weight_decay
    if monotonic:
        settings["lipschitz_bound"] = monotonic.bound
    return Model(means, scales, residual, table.activation, jax.tree.map(np.asarray, fitted), settings)
