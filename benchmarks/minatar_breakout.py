"""One run of DQN on MinAtar Breakout, with the settings of MinAtar's own example agent.

    pip install minatar
    python benchmarks/minatar_breakout.py

The published curve, a mean of 30 runs, shows a training return of about 9 after a million frames.
One setting differs: there ε stays at 1 for the first 5,000 frames and then falls for 100,000, while
here it falls over all 105,000.
"""

import argparse
import time

import gymnasium
import numpy as np
import torch
from minatar.gym import BaseEnv
from torch import nn

from vfa_book import deep, schedules
from vfa_book.approximators.optimisers import RMSprop

WINDOW = 100  # episodes, as in the published curve


class QNetwork(nn.Module):
    """Sixteen 3 × 3 filters and 128 hidden units. MinAtar puts its channels last."""

    def __init__(self, channels, n_actions):
        super().__init__()
        self.filters = nn.Conv2d(channels, 16, 3)
        self.head = nn.Sequential(nn.Linear(8 * 8 * 16, 128), nn.ReLU(), nn.Linear(128, n_actions))

    def forward(self, images):
        maps = self.filters(images.permute(0, 3, 1, 2)).relu()
        return self.head(maps.permute(0, 2, 3, 1).flatten(1))


class Log(gymnasium.wrappers.RecordEpisodeStatistics):
    """Prints the recent mean return as the run goes."""

    def __init__(self, env, every):
        super().__init__(env, buffer_length=WINDOW)
        self.every, self.frames = every, 0

    def step(self, action):
        self.frames += 1
        if self.frames % self.every == 0:
            mean, minutes = np.mean(self.return_queue), time.process_time() / 60
            print(f"{self.frames:>9,} frames  return {mean:5.2f}  {minutes:4.1f} min", flush=True)
        return super().step(action)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frames", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(options.seed)
    env = Log(BaseEnv("breakout"), every=25_000)  # six actions, sticky actions, ramping
    run = deep.dqn(
        env,
        QNetwork(env.observation_space.shape[-1], int(env.action_space.n)),
        steps=options.frames,
        gamma=0.99,
        n=1,
        alpha=2.5e-4,
        optimiser=RMSprop(beta=0.95, eps=0.01, centred=True),
        loss=deep.HuberLoss(),
        epsilon=schedules.linear(1.0, 0.1, over=105_000),
        replay=deep.UniformReplay(100_000),
        batch_size=32,
        train_every=1,
        learning_starts=5_000,
        copy_every=1_000,
        seed=options.seed,
        progress=False,
    )
    last = run.returns[-WINDOW:]
    print(
        f"Mean return of the last {len(last)} training episodes: {last.mean():.2f} "
        f"(published: about 9), in {time.process_time() / 60:.0f} CPU minutes"
    )


if __name__ == "__main__":
    main()
