import numpy as np
import pytest

from vfa_book import envs, prediction
from vfa_book.approximators import MLP
from vfa_book.engine import bind


def ball(frame):
    return tuple(np.argwhere(frame)[0].tolist())


def test_a_bounce_and_a_miss_by_hand():
    rules, rng = envs.Catch(size=4).dynamics(), np.random.default_rng(0)
    state = rules.reset(rng)
    rules.hidden[:] = 0, 2, 1, 2
    path = []
    for action in (2, 2, 0):
        before = state.copy()
        after, reward, terminated, truncated = rules.step(state, action, rng)
        assert np.array_equal(state, before)
        assert np.array_equal(after[0], before[1])
        path.append((np.argwhere(after[1]).tolist(), reward, terminated, truncated))
        state = after
    assert path == [
        ([[1, 3], [3, 3]], 0, False, False),
        ([[2, 2], [3, 3]], 0, False, False),
        ([[3, 1], [3, 2]], -1, True, False),
    ]


@pytest.mark.parametrize("size", [5, 8])
def test_two_frames_are_enough_to_catch_every_ball(size):
    rules, rng, starts = bind(envs.Catch(size).dynamics()), np.random.default_rng(0), set()
    for _ in range(300):
        state, terminated = rules.reset(rng), False
        assert state.dtype == np.uint8
        assert np.array_equal(state[0], state[1])
        while not terminated:
            (_, previous), (row, column) = ball(state[0]), ball(state[1])
            if row == 1:
                starts.add((previous, column))
            unfolded = (column + (column - previous) * (size - 1 - row)) % (2 * size - 2)
            landing = min(unfolded, 2 * size - 2 - unfolded) if row else size // 2
            action = 1 + np.sign(landing - state[1, -1].argmax())
            state, reward, terminated, _ = rules.step(state, action, rng)
        assert reward == 1
    assert len(starts) == 3 * size - 2


def test_it_compiles_and_random_play_catches_about_one_ball_in_eight():
    run = prediction.td0(envs.Catch(frames=1), MLP(2), alpha=0, gamma=1, episodes=5000, seed=0)
    assert run.compiled
    assert set(run.lengths) == {7}
    assert np.mean(run.returns > 0) == pytest.approx(1 / 8, abs=0.02)


@pytest.mark.parametrize("settings", [{"size": 2}, {"size": 10**6}, {"frames": 0}])
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        envs.Catch(**settings)


def test_a_paddle_that_stays_still_catches_one_serve_of_each_drift():
    assert envs.Catch().catch_rate(lambda state: 1) == 3 / 24


def test_play_records_the_paddle_and_checks_the_policy():
    game = envs.Catch(size=4)
    rally = game.play(lambda state: 0, column=0, drift=0)
    assert rally.paddle.tolist() == [2, 1, 0, 0]
    assert rally.caught
    assert rally.states.shape == (4, 2, 4, 4)
    with pytest.raises(ValueError, match="policy's action"):
        game.play(lambda state: 3, 0, 0)


def test_a_step_after_the_end_is_refused_before_it_draws_outside_the_image():
    rules, rng = envs.Catch(size=4).dynamics(), np.random.default_rng(0)
    state = rules.reset(rng)
    for _ in range(3):
        state, *_ = rules.step(state, 1, rng)
    with pytest.raises(IndexError, match="has landed"):
        rules.step(state, 1, rng)
