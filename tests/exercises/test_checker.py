import numpy as np
import pytest

from vfa_book.exercises import Checker


def step(w, x):
    return w + 0.5 * x


@pytest.fixture
def check():
    check = Checker(step, [(np.zeros(2), np.ones(2)), (np.ones(2), np.array([2.0, 4.0]))])
    check.mistake("Wrong sign.")(lambda w, x: w - 0.5 * x)
    return check


def test_an_untouched_exercise_prints_a_neutral_line(check, capsys):
    def untouched(w, x):
        raise NotImplementedError

    assert check(untouched) is None
    assert capsys.readouterr().out.startswith("Not attempted yet.")


def test_the_form_of_a_right_answer_does_not_matter(check):
    def in_place(w, x):
        w += x / 2
        return w

    for answer in (in_place, in_place, lambda w, x: list(step(w, x).astype(np.float32))):
        assert check.verdict(answer).status == "correct"


def test_a_known_mistake_is_named_however_it_is_written(check):
    assert check.verdict(lambda w, x: -(x / 2 - w)).message == "✗ Not yet. Wrong sign."


def test_an_unknown_mistake_gets_the_first_case_that_shows_it(check):
    message = check.verdict(lambda w, x: x / 2).message
    assert "x = [2. 4.]" in message
    assert "yours: [1. 2.]" in message
    assert "expected: [2. 3.]" in message


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda w, x: step(w, x)[None], "shape (1, 2), not (2,)"),
        (lambda w, x: None, "returns nothing"),
        (lambda w, x: w / 0, "nan"),
        (lambda w, x: "two", "yours: two"),
        (lambda w: w, "TypeError"),
        (3.0, "the function itself"),
    ],
)
def test_odd_answers_are_explained(check, answer, words):
    verdict = check.verdict(answer)
    assert verdict.status in {"wrong", "error"}
    assert words in verdict.message


def test_an_exception_is_traced_to_the_readers_own_line(check):
    def answer(w, x):
        return np.stack([w, x[:1]])

    message = check.verdict(answer).message
    assert "raised ValueError" in message
    assert message.endswith("return np.stack([w, x[:1]])")


def test_a_probe_can_judge_an_update_made_in_place():
    def probe(answer, w):
        answer(w)
        return {"w": w, "parts": (w[:1], w)}

    check = Checker(lambda w: w.fill(1), lambda: [(np.zeros(3),)], probe=probe)
    assert check.verdict(lambda w: np.add(w, 1, out=w)).status == "correct"
    assert check.verdict(lambda w: w + 1).status == "wrong"


def test_slips_are_registered_together():
    def scaled(x, slip=""):
        return {"sign": -2, "half": 1}.get(slip, 2) * x

    check = Checker(scaled, [(3,)])
    check.slips(scaled, sign="Wrong sign.", half="Too small.")
    assert check.verdict(lambda x: x + x).status == "correct"
    assert check.verdict(lambda x: x).message == "✗ Not yet. Too small."
    assert check.verdict(lambda x: -2 * x).message == "✗ Not yet. Wrong sign."
