"""A run resumes with the loss that it began with, and with no other."""

import functools

import pytest
import torch
from spellrace import envs, training

SMALL = {"streams": 16, "rollout": 4, "hidden": [8], "evaluation_games": 2, "checkpoint_steps": 64}


def penalty(model, batch, weights=(0.1, 0.2), through=lambda values: values):
    noisy = batch.logits + torch.randn_like(batch.logits)
    return weights[0] * noisy.square().mean() + weights[1] * through(batch.values).square().mean()


@pytest.mark.parametrize("memory", [0, 4])
@pytest.mark.parametrize("edit", [{"weights": (0.1, 0.3)}, {"through": torch.Tensor.detach}])
def test_an_edited_loss_is_refused(edit, memory, tmp_path):
    def resumed(steps, **options):
        loss = functools.partial(penalty, **options)
        settings = SMALL | {"steps": steps, "memory": memory}
        return training.train("alfea_mini", tmp_path, loss=loss, resume=True, **settings)

    resumed(64)
    with pytest.raises(envs.InputError, match="its loss has been edited"):
        resumed(128, **edit)
    assert len(resumed(128).history) == 2
