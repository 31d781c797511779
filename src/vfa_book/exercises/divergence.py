"""Checkers for chapter 7."""

import numpy as np

from vfa_book.exercises.checker import Checker

Vector = np.ndarray


def key_matrix(X: np.ndarray, P: np.ndarray, d: Vector, gamma: float) -> np.ndarray:
    return X.T @ (d[:, None] * (X - gamma * P @ X))


check_key_matrix = Checker(
    key_matrix,
    cases=[
        (np.array([[1.0], [2]]), np.array([[0.0, 1], [0, 1]]), np.array([0.5, 0.5]), 0.9),
        (
            np.array([[1.0, 0], [2, 1], [-1, 3]]),
            np.array([[0.2, 0.8, 0], [0, 0.3, 0.7], [0.5, 0, 0.5]]),
            np.array([0.6, 0.3, 0.1]),
            0.8,
        ),
    ],
)


@check_key_matrix.mistake("You left out D, which is the very thing that off-policy data change.")
def _(X: np.ndarray, P: np.ndarray, d: Vector, gamma: float) -> np.ndarray:
    return key_matrix(X, P, np.ones(len(d)), gamma)


@check_key_matrix.mistake("You left out the discount.")
def _(X: np.ndarray, P: np.ndarray, d: Vector, gamma: float) -> np.ndarray:
    return key_matrix(X, P, d, 1.0)


@check_key_matrix.mistake("P is transposed. The mean features of the next state are P @ X.")
def _(X: np.ndarray, P: np.ndarray, d: Vector, gamma: float) -> np.ndarray:
    return key_matrix(X, P.T, d, gamma)


@check_key_matrix.mistake("You have -A. The mean update is b - A @ w, so A has x - γx′ in it.")
def _(X: np.ndarray, P: np.ndarray, d: Vector, gamma: float) -> np.ndarray:
    return -key_matrix(X, P, d, gamma)


@check_key_matrix.mistake("You have the transpose of A. The updated state's x is the left factor.")
def _(X: np.ndarray, P: np.ndarray, d: Vector, gamma: float) -> np.ndarray:
    return key_matrix(X, P, d, gamma).T


@check_key_matrix.mistake("D weights the next state in your answer. It belongs before (I - γP).")
def _(X: np.ndarray, P: np.ndarray, d: Vector, gamma: float) -> np.ndarray:
    return X.T @ (np.eye(len(d)) - gamma * P) @ np.diag(d) @ X


def tdc_step(
    w: Vector,
    u: Vector,
    x: Vector,
    x_next: Vector,
    reward: float,
    rho: float,
    gamma: float,
    alpha: float,
    beta: float,
    slip: str = "",
) -> tuple[Vector, Vector]:
    rho = 1.0 if slip == "no_ratio" else rho
    delta, expected_delta = reward + gamma * w @ x_next - w @ x, u @ x
    error = {"no_ratio_in_u": delta, "ratio_outside": rho * delta + (1 - rho) * expected_delta}
    new_u = u + beta * (error.get(slip, rho * delta) - expected_delta) * x

    sampled = expected_delta if slip == "gtd2" else delta
    factor = {"no_correction": 0, "sign": -rho * gamma, "plain": gamma, "undiscounted": rho}
    correction = factor.get(slip, rho * gamma) * (new_u @ x if slip == "new_u" else expected_delta)
    new_w = w + alpha * (rho * sampled * x - correction * (x if slip == "direction" else x_next))

    if slip == "new_w":
        new_u = tdc_step(new_w, u, x, x_next, reward, rho, gamma, alpha, beta)[1]
    return (new_u, new_w) if slip == "swapped" else (new_w, new_u)


_W, _U, _X, _X_NEXT = np.array([[1.0, -0.5], [0.3, 0.2], [1, 2], [3, -1]])
check_tdc_step = Checker(
    tdc_step, cases=[(_W, _U, _X, _X_NEXT, 0.5, rho, 0.9, 0.1, 0.2) for rho in (2.0, 0.0, 0.5)]
)
check_tdc_step.slips(
    tdc_step,
    no_correction="Your update of w is plain TD(0): the correction is missing.",
    sign="The correction has the wrong sign. It should move the target towards the estimate.",
    direction="The correction goes along the next state's features, not this state's.",
    plain="The correction depends on the action too, so it needs rho.",
    undiscounted="The correction is the gradient of the target, so it needs gamma.",
    no_ratio="You left out rho, so you are learning about the behaviour policy.",
    swapped="Both vectors are right, but return w first and then u.",
    gtd2="That is GTD2. TDC's first term uses the sampled delta, not the estimate u @ x.",
    no_ratio_in_u="Without rho, u learns the TD error of the behaviour policy.",
    ratio_outside="In u's update, rho multiplies delta alone. (Yours has the same mean.)",
    new_u="Your update of w uses the new u. Compute u @ x before changing anything.",
    new_w="Your update of u uses the new w. Compute delta before changing anything.",
)
