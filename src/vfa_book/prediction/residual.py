"""Residual gradient: TD with the gradient of its target left in."""

from typing import Any, Unpack

from vfa_book import checks
from vfa_book.engine import is_compilable
from vfa_book.prediction import residual_loops
from vfa_book.schedules import Schedule
from vfa_book.training import Run, RunOptions, Training
from vfa_book.training.policies import PolicyLike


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
    one state: a built-in one, or compiled rules that keep no state of their own. Only the first
    sample counts as a step. The other arguments are those of :func:`td0`.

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
    if double_sampling and not is_compilable(training.monitor.rules):
        raise ValueError(
            "double_sampling needs two next states from one state, but env cannot be rewound. Use "
            "a built-in environment, FiniteMDP.from_gymnasium, or Custom with @compiled rules."
        )
    loop = residual_loops.double_sampling if double_sampling else residual_loops.naive
    parts = training.policy(policy, behaviour), training.model, training.trace()
    return training.run(loop, *parts, *training.alpha_and_gamma(alpha, gamma))
