import time

import pytest
import torch
from torch import nn

from coronaria.training import loop
from coronaria.training.job import Budget
from coronaria.training.loop import Optimiser, fit


class KilledError(Exception):
    pass


def fit_line(checkpoint, budget, *, kill_at=None, seed=0):
    """Learn y = 3x - 1."""
    torch.manual_seed(0)
    line, calls = nn.Linear(1, 1), []

    def next_loss():
        calls.append(None)
        if len(calls) == kill_at:
            raise KilledError
        x = torch.randn(16, 1, device=line.weight.device)
        return (line(x) - (3 * x - 1)).square().mean()

    optimiser = Optimiser(learning_rate=0.1, weight_decay=0)
    history = fit(line, next_loss, budget=budget, checkpoint=checkpoint, optimiser=optimiser, seed=seed)
    return (line.weight.item(), line.bias.item()), history, len(calls)


def test_the_loop_learns_a_line(tmp_path):
    line, history, _ = fit_line(tmp_path / "a.pt", Budget(steps=300))
    assert line == pytest.approx((3, -1), abs=0.05)
    assert history.steps == 300
    assert history.loss[-1][1] < history.loss[0][1] / 100


def test_a_killed_run_goes_on_to_the_weights_of_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", 0)
    unbroken, _, _ = fit_line(tmp_path / "a.pt", Budget(steps=30))
    with pytest.raises(KilledError):
        fit_line(tmp_path / "b.pt", Budget(steps=30), kill_at=21)
    resumed, _, steps = fit_line(tmp_path / "b.pt", Budget(steps=30))
    assert (resumed, steps) == (unbroken, 10)


def test_another_seed_draws_other_batches(tmp_path):
    assert (
        fit_line(tmp_path / "a.pt", Budget(steps=5))[0]
        != fit_line(tmp_path / "b.pt", Budget(steps=5), seed=1)[0]
    )


def test_a_budget_that_is_spent_still_gives_one_step(tmp_path):
    assert fit_line(tmp_path / "a.pt", Budget(deadline=time.monotonic() - 1))[1].steps >= 1
