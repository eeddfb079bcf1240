"""Models and losses as users would write them, importable by workers too."""

import torch
from torch import nn


class Plain(nn.Module):
    """It also foretells the next seat's action, in a head that play does not need."""

    def __init__(self, game, width=32):
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(game.observation_size, width), nn.ReLU())
        self.actor, self.critic = nn.Linear(width, game.num_actions), nn.Linear(width, 1)
        self.guess = nn.Linear(width, game.num_actions)

    def forward(self, observations):
        hidden = self.trunk(observations)
        return self.actor(hidden), self.critic(hidden), self.guess(hidden)


class Remembering(nn.Module):
    memory_size = 6

    def __init__(self, game):
        super().__init__()
        self.cell = nn.GRUCell(game.observation_size, self.memory_size)
        self.drop = nn.Dropout(0.1)
        self.heads = nn.Linear(self.memory_size, 2 * game.num_actions + 1)

    def forward(self, observations, memory):
        memory = self.cell(self.drop(observations), memory)
        logits, guesses, values = self.heads(memory).split(self.heads.out_features // 2, dim=1)
        return logits, values, guesses, memory


class LstmAndGru(nn.Module):
    """Torch's sequence layers, which its exporter has not always taken."""

    def __init__(self, game):
        super().__init__()
        self.lstm, self.gru = nn.LSTM(game.observation_size, 5), nn.GRU(5, game.num_actions)

    def forward(self, observations, state=None):
        first, second = state or (None, None)
        hidden, first = self.lstm(observations[None], first)
        logits, second = self.gru(hidden, second)
        return logits[0], (first, second)


class Encoded(nn.Linear):
    def __init__(self, game):
        super().__init__(game.encoder.size, game.encoder.num_actions + 1)

    def forward(self, features):
        outputs = super().forward(features)
        return outputs[:, 1:], outputs[:, 0]


def next_seats_action(model, batch, weight=1.0):
    guesses, truth = batch.extras[0], batch.others_actions[:, 0]
    errors = torch.nn.functional.cross_entropy(guesses, truth, ignore_index=-1, reduction="sum")
    return weight * errors / len(truth)
