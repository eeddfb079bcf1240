"""Predicting each partner's next chip from a summary of all that was played in a series."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ...envs.alfea.habits import TRAITS_BY_SEAT, Fields, Habits

_IMAGINED_TURNS = 5  # they shrink the means while the partners are new
_STILL_LACKING = 0.7  # at each turn she draws a chip, which may be of a colour that she lacked


class Memory(NamedTuple):
    evidence: Tensor  # (contexts, traits): sums over all the chips that partners have shown
    profiles: Tensor  # (partners, size): what the actor and the critic are told of each
    lacking: Tensor  # (partners, colours): whether she has lately passed over a colour she prefers
    # The rest are of the last decision, whose chips the next one shows.
    traits: Tensor
    contexts: Tensor
    preferences: Tensor
    played: Tensor


class PartnerModel(nn.Module):
    """A choice model: a partner prefers colours by a weighted sum of their traits.

    The traits of the chips that were shown, less those of an average colour, are all the evidence
    that such a model can use. A network turns their means into the weights, so the memory needs no
    gradient through time and holds a series of any length.
    """

    def __init__(self, encoder: Habits, width: int, profile_size: int) -> None:
        super().__init__()
        shapes = encoder.shapes
        (partners, contexts), (_, traits) = shapes.contexts, shapes.traits
        self._shapes = [(contexts, traits), (partners, profile_size), shapes.shown]
        self._shapes += [shapes.traits, shapes.contexts, shapes.shown, (1, 1)]
        self._sizes = [math.prod(shape) for shape in self._shapes]
        self.memory_size = sum(self._sizes)
        # So that partners' evidence can be pooled, each has her traits from her own seat on.
        order = torch.arange(partners * traits).view(partners, traits)
        for partner, own in enumerate(order):
            by_seat = own[: TRAITS_BY_SEAT * (partners + 1)].view(TRAITS_BY_SEAT, -1)
            by_seat.copy_(by_seat.roll(-1 - partner, 1))
        self.to_hers, self.to_ours = (
            nn.Buffer(order.flatten()),
            nn.Buffer(order.flatten().argsort()),
        )
        self.summarise = nn.Sequential(nn.Linear(contexts * traits, width), nn.ReLU())
        self.weigh = nn.Linear(width, contexts * traits)
        self.profile = nn.Linear(width, partners * profile_size)
        self.trust = nn.Parameter(torch.full((contexts * traits,), 0.3))  # in each mean alone
        self.heed = nn.Linear(width, partners)  # of what she lacks

    def unpacked(self, memory: Tensor) -> Memory:
        parts = zip(torch.split(memory, self._sizes, 1), self._shapes, strict=True)
        return Memory(*(torch.unflatten(part, 1, shape) for part, shape in parts))

    def forward(self, seen: Fields[Tensor], memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each partner's logits by colour, her profile, and the new memory."""
        before = self.unpacked(memory)
        # A decision that left no choice was never seen, and then the chips belong to no traits.
        shown = seen.shown * (seen.played[:, :1] == before.played)
        news = _reordered(shown @ before.traits, self.to_hers)
        evidence = before.evidence + before.contexts.mT @ news
        chosen = (shown * before.preferences).sum(2, keepdim=True)
        passed_over = torch.sigmoid(2 * (before.preferences - chosen)) - shown
        lacking = torch.maximum(passed_over, _STILL_LACKING * before.lacking)
        lacking = lacking * shown.sum(2, keepdim=True)

        partners = shown.shape[1]
        turns = evidence[:, partners, -1:] / partners  # the constant context and trait count chips
        means = evidence.flatten(1) / (turns + _IMAGINED_TURNS)
        summary = self.summarise(means)
        by_context = torch.addcmul(self.weigh(summary), self.trust, means).view_as(evidence)
        preferences = _reordered(seen.contexts @ by_context, self.to_ours) @ seen.traits.mT
        heed = self.heed(summary)[..., None] - 0.5
        # However much she likes a colour, she must hold it to play it.
        logits = heed * lacking + seen.available - nn.functional.softplus(-preferences)
        profiles = self.profile(summary.detach()).view_as(before.profiles)
        last = seen.traits, seen.contexts, preferences, seen.played[:, 1:]
        after = Memory(evidence, profiles, lacking, *last)
        return logits, profiles, torch.cat([part.detach().flatten(1) for part in after], 1)


def _reordered(by_trait: Tensor, order: Tensor) -> Tensor:
    return by_trait.flatten(1).index_select(1, order).view_as(by_trait)
