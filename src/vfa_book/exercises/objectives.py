"""Checkers for chapter 5: the projected Bellman error, residual gradient and LSTD."""

from typing import Any

import numpy as np

from vfa_book.exercises.checker import Checker

Array = np.ndarray
Transitions = list[tuple[Array, float, Array, bool]]


def _pbe(X: Array, P: Array, r: Array, d: Array, gamma: float, w: Array, slip: str = "") -> float:
    D = np.eye(len(d)) if slip == "plain_projection" else np.diag(d)
    projection = X @ np.linalg.solve(X.T @ D @ X, X.T @ D)
    moves = P.T if slip == "transposed" else P
    errors = r + (1 if slip == "undiscounted" else gamma) * moves @ X @ w - X @ w
    projected = errors if slip == "unprojected" else projection @ errors
    if slip == "mean_update":
        return float(np.sum((X.T @ D @ errors) ** 2))
    if slip == "plain_sum":
        return float(np.sum(projected**2))
    if slip == "plain_mean":
        return float(np.mean(projected**2))
    return float(d @ projected**2) ** (0.5 if slip == "root" else 1)


def _pbe_cases() -> list[tuple[Any, ...]]:
    rng = np.random.default_rng(0)
    return [
        (
            rng.normal(size=(states, 2)),
            rng.dirichlet(np.ones(states), states),
            rng.normal(size=states),
            rng.dirichlet(np.ones(states)),
            0.9,
            rng.normal(size=2),
        )
        for states in (3, 5)
    ]


check_projected_bellman_error = Checker(_pbe, _pbe_cases)
check_projected_bellman_error.slips(
    _pbe,
    unprojected="That is BE. Project the expected TD errors before you measure them.",
    plain_projection="Your projection treats all states alike. It needs D in both places.",
    mean_update="That is the squared length of b - A @ w. In (5.9), C⁻¹ stands between the two.",
    plain_sum="You projected correctly, but the final sum of squares must be weighted by d.",
    plain_mean="You projected correctly, but took a plain mean. Weight the squares by d.",
    transposed="Your P is transposed: P @ v averages over next states.",
    undiscounted="Your Bellman operator has no gamma.",
    root="That is the square root of PBE. Return the squared length.",
)


def _residual_step(
    w: Array,
    x: Array,
    reward: float,
    x_next: Array,
    terminated: bool,
    alpha: float,
    gamma: float,
    slip: str = "",
) -> Array:
    ahead = 0 * x_next if terminated else x_next
    in_target = x_next if slip in ("bootstraps", "terminal_target") else ahead
    in_gradient = x_next if slip in ("bootstraps", "terminal_gradient") else ahead
    delta = reward + gamma * w @ in_target - w @ x
    factor = {"semi_gradient": 0, "undiscounted": 1, "plus": -gamma}.get(slip, gamma)
    return w + (-alpha if slip == "uphill" else alpha) * delta * (x - factor * in_gradient)


check_residual_step = Checker(
    _residual_step,
    [
        (np.array([1.0]), np.array([1.0]), 0.0, np.array([2.0]), False, 0.1, 0.9),
        (np.array([1.0, -2.0]), np.array([1.0, 0.5]), 3.0, np.array([2.0, 3.0]), False, 0.1, 0.5),
        (np.array([1.0, -2.0]), np.array([1.0, 0.5]), 3.0, np.array([2.0, 3.0]), True, 0.1, 0.5),
    ],
)
check_residual_step.slips(
    _residual_step,
    semi_gradient="That is TD(0). The target depends on w too, so x_next enters the direction.",
    undiscounted="The gradient of the target is gamma * x_next: you left out gamma.",
    plus="The next state's features are subtracted: the direction is x - gamma * x_next.",
    uphill="Your step has the wrong sign, and so increases the squared TD error.",
    bootstraps="You used x_next after the episode terminated. Treat it as zero there.",
    terminal_target="Your target bootstraps from a terminal state.",
    terminal_gradient="Your target is right, but a terminal state has no gradient either.",
)


def _lstd(transitions: Transitions, gamma: float, lam: float, slip: str = "") -> Array:
    n = len(transitions[0][0])
    a, b, z = np.zeros((n, n)), np.zeros(n), np.zeros(n)
    for x, reward, x_next, terminated in transitions:
        difference = x if terminated and slip != "bootstraps" else x - gamma * x_next
        z = {"no_trace": 0, "undiscounted": lam}.get(slip, gamma * lam) * z + x
        left = difference if slip == "regression" else z
        a += np.outer(left, difference)
        b += reward * (x if slip == "plain_b" else left)
        if terminated and slip != "kept_trace":
            z = np.zeros(n)
    return np.linalg.solve({"transposed": a.T, "negated": -a}.get(slip, a), b)


def _lstd_cases() -> list[tuple[Any, ...]]:
    rng = np.random.default_rng(0)
    x, rewards = rng.normal(size=(2, 13, 2)).round(1)
    steps = [(x[t], rewards[t, 0], x[t + 1], t % 4 == 3) for t in range(12)]
    return [(steps, 0.9, 0.0), (steps, 0.8, 0.5)]


check_lstd = Checker(_lstd, _lstd_cases)
check_lstd.slips(
    _lstd,
    bootstraps="You used x_next after the episode terminated. Treat it as zero there.",
    no_trace="That is LSTD(0). Put the trace z where it has x, on the left.",
    undiscounted="Your trace decays by lam. It should decay by gamma * lam.",
    kept_trace="Your trace survives the end of the episode. Set it to zero there.",
    transposed="Your A is transposed: the trace is the first factor of the outer product.",
    negated="Your A has the wrong sign: its second factor is x - gamma * x_next.",
    plain_b="Your A is right, but b needs the trace too: add z * reward.",
    regression="With x - gamma * x_next on both sides you minimise the squared TD error, as "
    "naive residual gradient does. The first factor should be the trace.",
)
