"""A network that works out what each colour is worth from the chips that it expects beside it."""

import torch
from torch import Tensor, nn

from ...common.errors import InputError
from ...envs.alfea.game import Alfea
from ...envs.alfea.habits import Fields, Habits
from ..minibatch import Minibatch
from .partner_model import PartnerModel

_PROFILE_SIZE = 8
_TERM_SCALE, _CHANCE_SCALE = 0.1, 3.0  # so that the actor's outputs and inputs are about 1
_FIRST_SHARPNESS = 2.7  # the logarithm of the logits' scale


class Anticipator(nn.Module):
    """Its actor says what a colour is worth if it flies, and what it costs to stop each partner.

    Those terms do not depend on the luck of the partners' hands, so they are quick to learn. The
    logits weigh them by the chances that a `PartnerModel` gives.
    """

    def __init__(self, game: Alfea, actor: int = 128, critic: int = 96, summary: int = 96) -> None:
        super().__init__()
        if not isinstance(game, Alfea):
            raise InputError(f"Anticipator plays alfea, not {game.label}")
        self._encoder = encoder = Habits(game)
        self.partners = PartnerModel(encoder, summary, _PROFILE_SIZE)
        self.memory_size, (partners, colours) = self.partners.memory_size, encoder.shapes.shown
        situation = encoder.shapes.frame[0] + partners * _PROFILE_SIZE
        self.critic = _mlp(situation, critic, 1)
        self.actor = _mlp(situation + partners * colours, actor, (2 + partners) * colours)
        self.sharpness = nn.Parameter(torch.tensor(_FIRST_SHARPNESS))

    def forward(self, features: Tensor, memory: Tensor) -> tuple[Tensor, ...]:
        """Logits and values, then three outputs for the loss, and the new memory."""
        if features.shape[1] != self._encoder.size:
            raise InputError(f"Anticipator needs encoder={Habits.name}")
        seen = self._encoder.fields(features)
        predictions, profiles, memory = self.partners(seen, memory)
        # From here on, colours are in the frame's order, and partners go by their places.
        predictions = predictions @ seen.ranks
        chances = seen.places @ (predictions.detach().softmax(2) * seen.flying)
        situation = _situation(seen, profiles)
        terms = self.actor(torch.cat([situation, _CHANCE_SCALE * chances.flatten(1)], 1))
        terms = _TERM_SCALE * terms.unflatten(1, (-1, chances.shape[2]))
        logits = self.sharpness.exp() * _worth(terms, chances)
        logits = nn.functional.pad(logits, (0, self._encoder.num_actions - logits.shape[1]))
        return logits, self.critic(situation), predictions, terms, seen.places, memory

    def values_only(self, features: Tensor, memory: Tensor) -> Tensor:
        """For the many branches of looking ahead. It goes by the profiles of the step before."""
        profiles = self.partners.unpacked(memory).profiles
        values: Tensor = self.critic(_situation(self._encoder.fields(features), profiles))
        return values


def anticipation_loss(model: Anticipator, batch: Minibatch, hindsight: float = 60.0) -> Tensor:
    """Predict the partners' chips and, given those, the values that looking ahead found."""
    if not isinstance(model, Anticipator):
        raise InputError(f"anticipation_loss needs model={__package__}:Anticipator")
    predictions, terms, places = batch.extras
    colours = torch.arange(predictions.shape[2], device=predictions.device)
    chips = (batch.others_actions[..., None] == colours).float()
    loss: Tensor = -(chips * predictions.log_softmax(2)).sum() / chips.sum().clamp(min=1)
    if batch.action_values is None:
        return loss
    # Only the differences between the colours in her hand matter, and none at an ending.
    held = batch.masks[:, : len(colours)] & (batch.others_actions[:, :1] >= 0)
    errors = held * (_worth(terms, places @ chips) - batch.action_values[:, : len(colours)])
    errors = errors - held * errors.sum(1, keepdim=True) / held.sum(1, keepdim=True).clamp(min=1)
    return loss + hindsight * errors.square().sum(1).mean()


anticipation_loss.reads_others_observations = False  # type: ignore[attr-defined]


def _situation(seen: Fields[Tensor], profiles: Tensor) -> Tensor:
    return torch.cat([seen.frame, (seen.places @ profiles).flatten(1)], 1)


def _worth(terms: Tensor, chances: Tensor) -> Tensor:
    """Of each colour, from the (n, partners, colours) chances that partners play it."""
    spent, flown, stopping = terms[:, 0], terms[:, 1], terms[:, 2:]
    absent = (1 - chances).clamp(min=1e-4)
    # A partner is stopped only if she would have been alone in playing that colour.
    return spent + absent.prod(1) * (flown - (stopping * chances / absent).sum(1))


def _mlp(inputs: int, width: int, outputs: int) -> nn.Module:
    hidden = nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
    return nn.Sequential(*hidden, nn.Linear(width, outputs))
