import warnings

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
        (nn.Linear(97, 3), r"logits of shape \(16, 7\), not \(16, 3\)"),
        (nn.Linear(10, 7), r"observations of shape \(n, 97\)"),
        (Gru(envs.load("alfea")), "give `memory_size`"),
        ("champion", "takes a torch.nn.Module"),
    ],
)
def test_a_module_that_does_not_fit_is_refused(module, words):
    with pytest.raises(envs.InputError, match=words):
        training.torch_agent(module, "alfea")


class Small(nn.Module):
    """Its parts, for Alfea. Each subclass calls them in its own way."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.core, self.head, self.critic = nn.GRUCell(97, 4), nn.Linear(4, 7), nn.Linear(4, 1)

    def step(self, observations, masks, before):
        after = self.core(observations, before)
        return 9 * self.head(after) * masks.float().mean(1, keepdim=True), after


class Hc(Small):
    def forward(self, x, mask=None, hc=None):
        return self.step(x, torch.ones(len(x), 7) if mask is None else mask, hc)


class OddNames(Small):
    def forward(self, x, past=None, *, legal=None):
        return self.step(x, torch.ones(len(x), 7) if legal is None else legal, past)


class ActorCritic(Small):
    def forward(self, observations):
        hidden = self.core(observations)
        return self.head(hidden), self.critic(hidden)


class RecurrentActorCritic(Small):
    memory_size = 4

    def forward(self, observations, memory):
        memory = self.core(observations, memory)
        return self.head(memory), self.critic(memory)[:, 0], memory


def in_silence(module, **options):
    with warnings.catch_warnings(action="error", category=UserWarning):
        return training.torch_agent(module, "alfea", sample=True, **options)


def example(rows):
    return torch.zeros(rows, 97), torch.ones(rows, 7, dtype=torch.bool), torch.zeros(rows, 4)


def exported_with_a_keyword():
    seen, masks, state = example(4)
    return torch.export.export(Hc(), (seen, masks), {"hc": state})


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (Hc, {}),
        (OddNames, {"state_argument": "past", "mask_argument": "legal"}),
        (lambda: torch.compile(Hc(), backend="eager"), {}),
        (lambda: nn.DataParallel(Hc()), {}),
        (lambda: torch.jit.trace(Hc(), example(3)), {"memory_size": 4}),
        (exported_with_a_keyword, {"memory_size": 4}),
        (lambda: torch.optim.swa_utils.AveragedModel(Hc()), {}),
    ],
    ids=["hc", "named", "compiled", "parallel", "traced", "exported", "averaged"],
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_module_gets_its_state_and_masks_however_it_is_named_or_wrapped(make, options):
    agent, plain = in_silence(make(), **options), Hc()
    observations, masks = (part[:18].reshape(3, 6, -1) for part in decisions("alfea"))
    memory, state = np.zeros((6, 4)), None
    for seen, mask in zip(observations, masks, strict=True):
        shares, memory = agent.probabilities_with_memory(seen, mask, memory)
        logits, state = plain(torch.tensor(seen), torch.tensor(mask), state)
        wanted = logits.masked_fill(~torch.tensor(mask), -1e9).softmax(1)
        np.testing.assert_allclose(shares, wanted.detach(), atol=1e-5)


@pytest.mark.parametrize("shapes", [None, [{0: torch.export.Dim("rows")}]])
def test_an_exported_module_plays_batches_of_any_size(shapes):
    module, seen = ActorCritic(), [part[:10] for part in decisions("alfea")]
    exported = torch.export.export(module, example(3)[:1], dynamic_shapes=shapes).module()
    ours, wanted = (in_silence(one).probabilities(*seen) for one in (exported, module))
    np.testing.assert_allclose(ours, wanted, atol=1e-6)


def test_values_are_expected_and_other_outputs_can_be_declared_to_be_no_state():
    assert in_silence(nn.DataParallel(RecurrentActorCritic())).memory_size == 4
    assert not hasattr(in_silence(OddNames(), state_argument=False), "memory_size")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"state_argument": "pst"}, "argument of OddNames.forward.*did you mean 'past'"),
        ({"state_argument": "past", "mask_argument": "past"}, "are both 'past'"),
        ({"state_argument": False, "memory_size": 4}, "state_argument is False"),
    ],
)
def test_arguments_that_the_module_cannot_take_are_refused(options, words):
    with pytest.raises(envs.InputError, match=words):
        training.torch_agent(OddNames(), "alfea", **options)


@pytest.mark.parametrize("activation", [nn.ReLU(), torch.tanh, nn.functional.leaky_relu])
def test_an_activation_named_act_does_not_make_a_module_an_agent(activation):
    module = ActorCritic()
    module.act = activation
    assert evaluation.match("alfea", module, 4).games == 4


def test_a_module_whose_act_chooses_is_an_agent_as_it_is():
    module = ActorCritic()
    module.act = lambda observations, masks, rng: masks.argmax(axis=1)
    assert agents.load(module, "alfea") is module
