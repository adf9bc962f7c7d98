"""Fits a small network, so that a softmax over each group of rows picks one of its right rows."""

import numpy as np

from ledger_gate.ledger.issues.ranker import Network

UNITS = 16
STEPS = 1500
GROUPS_IN_STEP = 64
RATE = 0.02


def fit_network(groups, weights, decay):
    """Adam, at a rate that falls to zero. Each group is its signals, and which rows are right."""
    names = list(groups[0][0])
    tables = [np.stack([signals[name] for name in names], 1).astype("f4") for signals, _ in groups]
    middle = np.concatenate(tables).mean(0, dtype=float).astype("f4")
    chance = np.random.default_rng(0)
    fitted = [
        np.zeros(len(names), "f4"),
        chance.normal(0, 0.15, (len(names), UNITS)).astype("f4"),
        np.zeros(UNITS, "f4"),
        chance.normal(0, 0.1, UNITS).astype("f4"),
    ]
    means, squares = ([np.zeros_like(part) for part in fitted] for _ in range(2))
    drawn = chance.choice(len(groups), (STEPS, GROUPS_IN_STEP), p=np.divide(weights, sum(weights)))
    for step, chosen in enumerate(drawn, 1):
        rows = np.concatenate([tables[group] for group in chosen]) - middle
        slopes = slopes_of(fitted, rows, [groups[group][1] for group in chosen], decay)
        for part, slope, mean, square in zip(fitted, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            spread = np.sqrt(square / (1 - 0.99**step)) + 1e-6
            part[:] -= RATE * (1 - step / STEPS) * mean / (1 - 0.9**step) / spread
    return network_of(fitted, names, middle)


def slopes_of(fitted, rows, rights, decay):
    direct, inputs, biases, outputs = fitted
    group = np.repeat(np.arange(len(rights)), list(map(len, rights)))
    units = np.maximum(rows @ inputs + biases, 0)
    odds = np.exp(rows @ direct + units @ outputs, dtype=float)
    wanted = odds * np.concatenate(rights)
    errors = odds / np.bincount(group, odds)[group] - wanted / np.bincount(group, wanted)[group]
    errors = (errors / len(rights)).astype("f4")
    of_units = errors[:, None] * outputs * (units > 0)
    return (
        errors @ rows + 2 * decay * direct,
        rows.T @ of_units + 2 * decay * inputs,
        of_units.sum(0),
        errors @ units + 2 * decay * outputs,
    )


def network_of(fitted, names, middle):
    """Without the units that decayed to nothing."""
    direct, inputs, biases, outputs = (part.astype(float) for part in fitted)
    alive = np.abs(outputs) > 0.02
    weights = np.column_stack([direct, inputs[:, alive]]).round(3).tolist()
    return Network(
        dict(zip(names, weights, strict=True)),
        [0, *(biases - middle @ inputs)[alive].round(3).tolist()],
        [1, *outputs[alive].round(3).tolist()],
    )
