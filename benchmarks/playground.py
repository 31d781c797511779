"""Time the redraws of a chapter's playground. This runs in the kernel that ran the chapter."""

import gc
import json
import random
import time

from vfa_book.display.playgrounds import Playground

RANDOM_MOVES = 20


def moves(controls, thorough):
    """Every option from the starting settings, then the last of each, then a random walk."""
    if not thorough:
        yield controls["seed"], 1
        return
    for control in controls.values():
        start = control.index
        yield from ((control, index) for index in [*range(len(control.options)), start])
    yield from ((control, len(control.options) - 1) for control in controls.values())
    rng = random.Random(0)
    for control in rng.choices(list(controls.values()), k=RANDOM_MOVES):
        yield control, rng.randrange(len(control.options))


def print_redraws(thorough):
    (playground,) = (item for item in gc.get_objects() if type(item) is Playground)
    redraws, sent = [], []
    # The reader has the picture once it is sent. Garbage is collected after that.
    playground.result.observe(lambda change: sent.append(time.perf_counter()), "value")
    for control, index in moves(playground.controls, thorough):
        if index != control.index:
            playground.result.value = ""  # or an unchanged picture would not be sent
            start = time.perf_counter()
            control.index = index
            settings = {name: each.label for name, each in playground.controls.items()}
            redraws.append((sent[-1] - start, str(settings)))
            assert "<img" in playground.result.value, (settings, playground.result.value)
    print(json.dumps(redraws))
