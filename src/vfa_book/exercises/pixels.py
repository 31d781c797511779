"""Checkers for chapter 11: the size of a feature map, stacking frames, and shrinking them."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from vfa_book.exercises.checker import Checker


def output_size(n: int, k: int, stride: int, padding: int) -> int:
    return (n + 2 * padding - k) // stride + 1


check_output_size = Checker(output_size, [(8, 3, 1, 1), (84, 8, 4, 0), (10, 3, 2, 0), (9, 4, 3, 2)])


@check_output_size.mistake("You count the filter's moves. Add one for the place where it starts.")
def _moves(n: int, k: int, stride: int, padding: int) -> int:
    return (n + 2 * padding - k) // stride


@check_output_size.mistake("Padding goes on both sides, so it adds 2 * padding.")
def _one_side(n: int, k: int, stride: int, padding: int) -> int:
    return (n + padding - k) // stride + 1


@check_output_size.mistake("A filter cannot make part of a move. Round down, with //.")
def _fractional(n: int, k: int, stride: int, padding: int) -> float:
    return (n + 2 * padding - k) / stride + 1


@check_output_size.mistake("You round up, but the filter cannot hang over the edge. Round down.")
def _rounded_up(n: int, k: int, stride: int, padding: int) -> int:
    return math.ceil((n + 2 * padding - k) / stride) + 1


@check_output_size.mistake("You leave out the padding.")
def _unpadded(n: int, k: int, stride: int, padding: int) -> int:
    return output_size(n, k, stride, 0)


@check_output_size.mistake("Divide only the spare pixels by the stride. Add the 1 afterwards.")
def _one_inside(n: int, k: int, stride: int, padding: int) -> int:
    return (n + 2 * padding - k + 1) // stride


def stack_frames(frames: np.ndarray, m: int) -> np.ndarray:
    return frames[np.maximum(_moments(frames, m), 0)]


def _moments(frames: np.ndarray, m: int) -> np.ndarray:
    """For each step, the times of its m frames. Early ones are negative."""
    return np.arange(len(frames))[:, None] + np.arange(1 - m, 1)


_EPISODE = np.arange(1, 31, dtype=np.uint8).reshape(5, 2, 3)
check_stack_frames = Checker(stack_frames, [(_EPISODE, 2), (_EPISODE, 3)])


@check_stack_frames.mistake(
    "A negative index wraps round, so your first stacks hold frames from the episode's end."
)
def _wrapped(frames: np.ndarray, m: int) -> np.ndarray:
    return frames[_moments(frames, m)]


@check_stack_frames.mistake("Your stacks have the newest frame first. Put the oldest first.")
def _newest_first(frames: np.ndarray, m: int) -> np.ndarray:
    return stack_frames(frames, m)[:, ::-1]


@check_stack_frames.mistake("Your stacks look into the future. The one for step t ends at frame t.")
def _future(frames: np.ndarray, m: int) -> np.ndarray:
    return frames[np.minimum(_moments(frames, m) + m - 1, len(frames) - 1)]


@check_stack_frames.mistake("Your stacks are a step old. The one for step t ends at frame t.")
def _stale(frames: np.ndarray, m: int) -> np.ndarray:
    return frames[np.maximum(_moments(frames, m) - 1, 0)]


@check_stack_frames.mistake("You skip the first steps, but the agent must act there too.")
def _skipped(frames: np.ndarray, m: int) -> np.ndarray:
    return stack_frames(frames, m)[m - 1 :]


@check_stack_frames.mistake("You pad with black. That works too, but here repeat the first frame.")
def _black(frames: np.ndarray, m: int) -> np.ndarray:
    return stack_frames(frames, m) * (_moments(frames, m) >= 0)[:, :, None, None]


@check_stack_frames.mistake("Your frames are on the last axis. PyTorch wants channels first.")
def _channels_last(frames: np.ndarray, m: int) -> np.ndarray:
    return np.moveaxis(stack_frames(frames, m), 1, -1)


def shrink(previous: np.ndarray, current: np.ndarray) -> np.ndarray:
    return (_blocks(np.maximum(previous, current)).sum(axis=0) // 4).astype(np.uint8)


def _blocks(frame: np.ndarray) -> np.ndarray:
    return np.array([frame[i::2, j::2] for i in (0, 1) for j in (0, 1)])


def _only_bytes(answer: Callable[..., Any], *frames: np.ndarray) -> Any:
    """A checker compares numbers whatever their type, and here the type is part of the task."""
    result = answer(*frames)
    return result if result is None or np.asarray(result).dtype == np.uint8 else "not bytes"


_TWO_FRAMES = np.random.default_rng(0).integers(256, size=(2, 4, 6), dtype=np.uint8)
check_shrink = Checker(shrink, [tuple(_TWO_FRAMES)], probe=_only_bytes)


@check_shrink.mistake("Bytes overflow: 200 + 100 is 44. Convert to a wider type before adding.")
def _overflow(previous: np.ndarray, current: np.ndarray) -> np.ndarray:
    return _blocks(np.maximum(previous, current)).sum(axis=0, dtype=np.uint8) // 4


@check_shrink.mistake("You keep every second pixel, which can lose a small ball. Average instead.")
def _subsampled(previous: np.ndarray, current: np.ndarray) -> np.ndarray:
    return np.maximum(previous, current)[::2, ::2]


@check_shrink.mistake("You ignore the previous frame, so objects that flicker will vanish.")
def _flicker(previous: np.ndarray, current: np.ndarray) -> np.ndarray:
    return shrink(current, current)


@check_shrink.mistake("You take each block's brightest pixel. Take its mean.")
def _brightest(previous: np.ndarray, current: np.ndarray) -> np.ndarray:
    return _blocks(np.maximum(previous, current)).max(axis=0)


@check_shrink.mistake("You round to the nearest whole number. Round down.")
def _nearest(previous: np.ndarray, current: np.ndarray) -> np.ndarray:
    return _floats(previous, current).round().astype(np.uint8)


@check_shrink.mistake("Your blocks are four pixels in a row. Reshape to (rows, 2, columns, 2).")
def _runs_of_four(previous: np.ndarray, current: np.ndarray) -> np.ndarray:
    runs = np.maximum(previous, current).reshape(len(current) // 2, -1, 4)
    return runs.mean(axis=2).astype(np.uint8)


@check_shrink.mistake("Return bytes, np.uint8. NumPy's usual numbers take eight times the memory.")
def _floats(previous: np.ndarray, current: np.ndarray) -> np.ndarray:
    return _blocks(np.maximum(previous, current)).mean(axis=0)
