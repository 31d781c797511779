"""Checkers for chapter 6."""

import numpy as np
from numpy.typing import NDArray

from vfa_book.exercises.checker import Checker

Vector = NDArray[np.float64]


def pair_features(x: Vector, action: int, n_actions: int) -> Vector:
    return np.kron(np.eye(n_actions)[action], x)


check_pair_features = Checker(
    pair_features, cases=[(np.array([1.0, 0.5]), 1, 3), (np.array([0.25, 1.0, -2.0]), 0, 2)]
)


@check_pair_features.mistake(
    "You appended the action as one more feature, so every state would prefer the same action."
)
def _(x: Vector, action: int, n_actions: int) -> Vector:
    return np.append(x, action)


@check_pair_features.mistake(
    "You appended a one-hot action. The value is still f(s) + g(a), so every state would prefer "
    "the same action."
)
def _(x: Vector, action: int, n_actions: int) -> Vector:
    return np.append(x, np.eye(n_actions)[action])


@check_pair_features.mistake(
    "Your blocks overlap. The block of action a starts at a * len(x), not at a."
)
def _(x: Vector, action: int, n_actions: int) -> Vector:
    return np.roll(pair_features(x, 0, n_actions), action)


@check_pair_features.mistake(
    "You interleaved the actions. That would learn just as well, but keep each action's features "
    "together, as in (6.4)."
)
def _(x: Vector, action: int, n_actions: int) -> Vector:
    return np.kron(x, np.eye(n_actions)[action])


@check_pair_features.mistake("You filled every block. Those of the other actions must be zero.")
def _(x: Vector, action: int, n_actions: int) -> Vector:
    return np.tile(x, n_actions)


@check_pair_features.mistake("Your array holds integers, which cut off the features' fractions.")
def _(x: Vector, action: int, n_actions: int) -> Vector:
    return np.trunc(pair_features(x, action, n_actions))


def expected_target(
    reward: float, next_q: Vector, gamma: float, epsilon: float, terminated: bool
) -> float:
    next_value = (1 - epsilon) * next_q.max() + epsilon * next_q.mean()
    return reward if terminated else reward + gamma * next_value


check_expected_target = Checker(
    expected_target,
    cases=[
        (1.0, np.array([0.0, 6.0, 3.0]), 0.9, 0.3, False),
        (-1.0, np.array([4.0, -2.0, 4.0, 0.0]), 0.5, 0.2, False),
        (2.0, np.array([5.0, 1.0]), 0.9, 0.1, True),
    ],
)


@check_expected_target.mistake("Your target bootstraps from a terminal state.")
def _(reward: float, next_q: Vector, gamma: float, epsilon: float, terminated: bool) -> float:
    return expected_target(reward, next_q, gamma, epsilon, False)


@check_expected_target.mistake("You dropped the reward of the terminal step. It still counts.")
def _(reward: float, next_q: Vector, gamma: float, epsilon: float, terminated: bool) -> float:
    return 0.0 if terminated else expected_target(reward, next_q, gamma, epsilon, terminated)


@check_expected_target.mistake("You averaged the actions equally. The greedy one gets 1 − ε more.")
def _(reward: float, next_q: Vector, gamma: float, epsilon: float, terminated: bool) -> float:
    return expected_target(reward, next_q, gamma, 1.0, terminated)


@check_expected_target.mistake("You swapped ε and 1 − ε. The random choice has probability ε.")
def _(reward: float, next_q: Vector, gamma: float, epsilon: float, terminated: bool) -> float:
    return expected_target(reward, next_q, gamma, 1 - epsilon, terminated)


@check_expected_target.mistake("That is Q-learning's target: it leaves out the exploration.")
def _(reward: float, next_q: Vector, gamma: float, epsilon: float, terminated: bool) -> float:
    return expected_target(reward, next_q, gamma, 0.0, terminated)


@check_expected_target.mistake(
    "You shared ε among the other actions only. A random choice can land on the greedy one too."
)
def _(reward: float, next_q: Vector, gamma: float, epsilon: float, terminated: bool) -> float:
    return expected_target(reward, next_q, gamma, epsilon / (1 - 1 / len(next_q)), terminated)


@check_expected_target.mistake(
    "Where actions tie, your probabilities add up to more than 1. Tied actions must share 1 − ε."
)
def _(reward: float, next_q: Vector, gamma: float, epsilon: float, terminated: bool) -> float:
    chances = epsilon / len(next_q) + (1 - epsilon) * (next_q == next_q.max())
    return reward if terminated else reward + gamma * float(chances @ next_q)


@check_expected_target.mistake("You did not discount the next state's value.")
def _(reward: float, next_q: Vector, gamma: float, epsilon: float, terminated: bool) -> float:
    return expected_target(reward, next_q, 1.0, epsilon, terminated)


def replacing_step(
    w: Vector,
    z: Vector,
    x: Vector,
    delta: float,
    alpha: float,
    gamma: float,
    lam: float,
    slip: str = "",
) -> tuple[Vector, Vector]:
    decay = {"undiscounted": lam, "no_lam": gamma}.get(slip, gamma * lam)
    wrong_traces = {"accumulating": decay * z + x, "order": decay * np.maximum(z, x)}
    new_z = wrong_traces.get(slip, np.where(x == 1, 1.0, decay * z))
    new_w = w + alpha * delta * {"late": z, "unused": x}.get(slip, new_z)
    return (new_z, new_w) if slip == "swapped" else (new_w, new_z)


check_replacing_step = Checker(
    replacing_step,
    cases=[
        (np.array([1.0, 2, 3]), np.array([1, 0.5, 0]), np.array([1.0, 0, 1]), 2.0, 0.1, 0.9, 0.8)
    ],
)
check_replacing_step.slips(
    replacing_step,
    accumulating="Your trace accumulates. Set an active entry to 1; do not add 1.",
    order="You decayed the trace after replacing. Decay it first.",
    undiscounted="Your trace fades by λ. It should fade by γλ.",
    no_lam="Your trace fades by γ. It should fade by γλ.",
    late="You moved the weights along the old trace, so the present pair gets no credit.",
    unused="You moved the weights along x, as SARSA does. Move them along z.",
    swapped="Both vectors are right, but return w first and then z.",
)
