"""The model and the loss of the pinned runs. They import these again, so never edit them."""

from functools import partial

from torch import nn


class TwoHeads(nn.Module):
    def __init__(self, game, widths=(16, 16), bias=True):
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(game.observation_size, widths[0], bias), nn.Tanh())
        self.actor = nn.Linear(widths[0], game.num_actions)
        self.critic = nn.Sequential(nn.Linear(widths[0], widths[1]), nn.Linear(widths[1], 1))

    def forward(self, observations):
        hidden = self.trunk(observations)
        return self.actor(hidden), self.critic(hidden), hidden


def small_features(model, batch, weight=1.0, bounds=(-1.0, 1.0)):
    (hidden,) = batch.extras
    return weight * hidden.clamp(*bounds).square().mean()


WITH_TUPLES = {
    "model": partial(TwoHeads, widths=(8, 4), bias=False),
    "loss": partial(small_features, weight=0.5, bounds=(-0.5, 0.5)),
}
