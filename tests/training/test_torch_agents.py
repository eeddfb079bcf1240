import numpy as np
import pytest
import torch
from spellrace import agents, envs, evaluation, training
from support import decisions
from torch import nn


def champion_in_torch(name):
    layers = []
    for weight, bias in agents.load("champion", name).layers:
        layers += [nn.Linear(*weight.shape), nn.Dropout(0.9), nn.ReLU()]
        layers[-3].load_state_dict({"weight": torch.tensor(weight.T), "bias": torch.tensor(bias)})
    return nn.Sequential(*layers[:-2])


def test_a_sequential_plays_as_the_network_with_its_weights():
    module = champion_in_torch("wizard_race")
    ours, champion = (evaluation.exploit("wizard_race", one) for one in (module, "champion"))
    assert (ours.agent, ours.wins_by_seat) == ("Sequential", pytest.approx(champion.wins_by_seat))
    assert all(part.training for part in module.modules())
    seen = decisions("wizard_race")
    sampling = training.torch_agent(module.double(), "wizard_race", sample=True)
    wanted = agents.load("champion:sample=true", "wizard_race").probabilities(*seen)
    np.testing.assert_allclose(sampling.probabilities(*seen), wanted, atol=1e-5)
    assert len(evaluation.tournament("wizard_race", [module, "random"], 20).standings) == 2


class Lstm(nn.Module):
    def __init__(self, game):
        super().__init__()
        self.core, self.head = nn.LSTM(game.observation_size, 5, 2), nn.Linear(5, game.num_actions)

    def forward(self, observations, state=None):
        outputs, state = self.core(observations[None], state)
        return 20 * self.head(outputs[0]), state


class Gru(nn.Module):
    def __init__(self, game):
        super().__init__()
        self.core, self.head = nn.GRUCell(game.observation_size, 7), nn.Linear(7, game.num_actions)

    def forward(self, observations, action_mask, before):
        after = self.core(observations, before + 0)
        return 20 * self.head(after).masked_fill(~action_mask, -1e9), after


@pytest.mark.parametrize(
    ("kind", "options", "size"), [(Lstm, {}, 20), (Gru, {"memory_size": 7}, 7)]
)
def test_a_recurrent_module_keeps_its_state_in_the_agents_memory(kind, options, size):
    torch.manual_seed(0)
    game = envs.load("alfea_mini")
    module = kind(game)
    agent = training.torch_agent(module, game, sample=True, **options)
    observations, masks = (part[:24].reshape(4, 6, -1) for part in decisions(game))
    memory, state = np.zeros((6, size)), None if kind is Lstm else torch.zeros(6, 7)
    for seen, mask in zip(observations, masks, strict=True):
        shares, memory = agent.probabilities_with_memory(seen, mask, memory)
        logits, state = module(torch.tensor(seen), *[torch.tensor(mask)] * (kind is Gru), state)
        wanted = logits.masked_fill(~torch.tensor(mask), -1e9).softmax(1)
        np.testing.assert_allclose(shares, wanted.detach(), atol=1e-5)
    exact = evaluation.exploit(game, agent).returns
    assert evaluation.match(game, agent, 8000).mean_returns == pytest.approx(exact, abs=0.015)


def test_a_module_is_scored_by_the_benchmark():
    methods = {"torch": champion_in_torch("alfea"), "ours": "champion"}
    first, second = evaluation.benchmark("alfea_team-v1", methods, games=500).methods
    assert first["score"] == pytest.approx(second["score"], abs=0.005)


@pytest.mark.parametrize(
    ("module", "words"),
    [
        (nn.Linear(97, 3), r"logits of shape \(5, 7\), not \(5, 3\)"),
        (nn.Linear(10, 7), r"observations of shape \(n, 97\)"),
        (Gru(envs.load("alfea")), "give `memory_size`"),
        ("champion", "takes a torch.nn.Module"),
    ],
)
def test_a_module_that_does_not_fit_is_refused(module, words):
    with pytest.raises(envs.InputError, match=words):
        training.torch_agent(module, "alfea")
