"""Residual gradient: TD with the gradient of its target left in."""

from typing import Any, Unpack

import numpy as np

from vfa_book import checks
from vfa_book.engine import is_compilable
from vfa_book.envs import Environment, FiniteMDP
from vfa_book.prediction import residual_loops
from vfa_book.schedules import Schedule
from vfa_book.seeding import seeded_globals, side_seeds
from vfa_book.training import Run, RunOptions, Training
from vfa_book.training.policies import PolicyLike

_TRIAL_STEPS = 20


def residual_gradient(
    env: Any,
    approximator: Any,
    *,
    alpha: float | Schedule,
    gamma: float,
    double_sampling: bool = False,
    policy: PolicyLike = None,
    behaviour: PolicyLike = None,
    **options: Unpack[RunOptions],
) -> Run:
    """Residual gradient: move the weights along δ (∇v̂(S) − γ ∇v̂(S′)).

    The naive form uses one next state in both places, and minimises the mean squared TD error.
    With ``double_sampling=True`` the gradient uses a second, independent action and next state,
    and it minimises the Bellman error. That needs an environment that can be stepped twice from
    one state: a built-in one other than Catch, or compiled rules that keep no state of their own.
    Only the first sample counts as a step. The other arguments are those of :func:`td0`.

    Examples
    --------
    >>> from vfa_book import envs, features
    >>> from vfa_book.approximators import Linear
    >>> table = Linear(features.Tabular(3))
    >>> run = residual_gradient(envs.ASplit(), table, alpha=1e-5, gamma=1.0, steps=5e6, seed=0)
    >>> run.values().round(2)
    array([0.5 , 0.75, 0.25])
    """
    double_sampling = checks.flag("double_sampling", double_sampling)
    training = Training(env, approximator, **options)
    if double_sampling and not _can_be_rewound(training.env):
        raise ValueError(
            "double_sampling needs two next states from one state, but env cannot be rewound. Use "
            "a FiniteMDP (see FiniteMDP.from_gymnasium), or Custom with @compiled rules that keep "
            "no state of their own."
        )
    loop = residual_loops.double_sampling if double_sampling else residual_loops.naive
    parts = training.policy(policy, behaviour), training.model, training.trace()
    return training.run(loop, *parts, *training.alpha_and_gamma(alpha, gamma))


def _can_be_rewound(env: Environment) -> bool:
    """Whether a step depends on the state given alone: a few trial steps must change no array."""
    if isinstance(env, FiniteMDP):
        return True
    rules, rng = env.seeded_dynamics(0), np.random.default_rng(0)
    if not is_compilable(rules):
        return False
    with seeded_globals(side_seeds(0, "trial")):
        state, before = rules.reset(rng), _arrays_in(rules)
        for t in range(_TRIAL_STEPS):
            state, _, terminated, truncated = rules.step(state, t % env.n_actions, rng)
            if terminated or truncated:
                break
    return _arrays_in(rules) == before


def _arrays_in(part: Any) -> Any:
    if isinstance(part, tuple):
        return [_arrays_in(field) for field in part]
    return part.tobytes() if isinstance(part, np.ndarray) else None
