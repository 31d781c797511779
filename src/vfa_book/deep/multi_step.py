"""Targets that look up to n steps ahead, for as long as the agent acted greedily.

A k-step target is the first k − 1 rewards, plus γᵏ⁻¹ times the one-step target of the k-th
transition. So three thin parts give any buffer and any target rule multi-step targets, and the
loop stays as it is: the actor notes whether its action was greedy, the buffer hands out the
k-th transition's outcome in place of the first one's, and the rule adds the earlier rewards.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from vfa_book.control.policies import EpsilonGreedy
from vfa_book.deep.memory import Memory
from vfa_book.deep.replay import Buffer, Sample
from vfa_book.deep.targets import Rule
from vfa_book.engine import compiled, kernel
from vfa_book.envs.base import State
from vfa_book.training import epsilon_greedy

Array = NDArray[Any]


@compiled
class Chains(NamedTuple):
    """What the three parts share. The last three arrays have an entry for each row of a batch."""

    n: int
    gamma: float
    was_greedy: NDArray[np.bool_]  # one entry: the latest action
    leads_on: NDArray[np.bool_]  # by slot: the next slot holds this episode's next step, greedy
    last_slots: NDArray[np.int64]
    earlier_rewards: NDArray[np.float64]
    discounts: NDArray[np.float64]


@kernel
def follow(chains: Chains, slots: NDArray[np.int64], rewards: NDArray[np.float64]) -> None:
    for i, slot in enumerate(slots):
        total, discount, k = 0.0, 1.0, 1
        while k < chains.n and chains.leads_on[slot]:
            total += discount * rewards[slot]
            discount *= chains.gamma
            slot, k = (slot + 1) % len(rewards), k + 1
        chains.last_slots[i] = slot
        chains.earlier_rewards[i], chains.discounts[i] = total, discount


@compiled
class NotingActor(NamedTuple):
    policy: EpsilonGreedy
    was_greedy: NDArray[np.bool_]

    def choose(self, state: State, rng: Generator) -> int:
        values = self.policy.q.values(state)
        action = epsilon_greedy(values, self.policy.epsilon.now(), rng)
        self.was_greedy[0] = values[action] == values.max()
        return action


@compiled
class ChainBuffer(NamedTuple):
    buffer: Buffer
    memory: Memory
    slots: NDArray[np.int64]
    chains: Chains

    def add(
        self, state: State, action: int, reward: float, next_state: State, terminated: bool
    ) -> None:
        memory, chains = self.memory, self.chains
        self.buffer.add(state, action, reward, next_state, terminated)
        newest = memory.oldest() + memory.size() - 1
        chains.leads_on[memory.slot(newest - 1)] = chains.was_greedy[0] and memory.continues(newest)
        chains.leads_on[memory.slot(newest)] = False

    def sample(self, rng: Generator) -> Sample:
        sample = self.buffer.sample(rng)
        follow(self.chains, self.slots, self.memory.held.rewards)
        self.memory.gather_outcomes(self.chains.last_slots)
        return sample

    def revise(self, errors: NDArray[np.float64]) -> None:
        self.buffer.revise(errors)


@compiled
class ChainRule(NamedTuple):
    rule: Rule
    chains: Chains

    def targets(self, rewards: Array, next_states: Array, terminated: Array) -> Array:
        return _extend(self.chains, self.rule.targets(rewards, next_states, terminated))


@kernel
def _extend(chains: Chains, one_step: Array) -> Array:
    if len(one_step) != len(chains.discounts):
        raise ValueError("target must give one target for each transition")
    targets = np.empty(len(one_step))
    for i in range(len(targets)):
        targets[i] = chains.earlier_rewards[i] + chains.discounts[i] * one_step[i]
    return targets


def looking_ahead(
    n: int, gamma: float, policy: EpsilonGreedy, buffer: Buffer, rule: Rule
) -> tuple[NotingActor, ChainBuffer, ChainRule]:
    """The three parts of a run, wrapped so that its targets span up to ``n`` steps."""
    capacity, batch_size = len(buffer.memory.held.actions), len(buffer.slots)
    chains = Chains(
        n,
        gamma,
        np.zeros(1, bool),
        np.zeros(capacity, bool),
        np.zeros(batch_size, np.int64),
        np.zeros(batch_size),
        np.zeros(batch_size),
    )
    return (
        NotingActor(policy, chains.was_greedy),
        ChainBuffer(buffer, buffer.memory, buffer.slots, chains),
        ChainRule(rule, chains),
    )
