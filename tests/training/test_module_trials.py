"""Whichever way a user's module comes in, it plays as its author means or is refused."""

import numpy as np
import pytest
import torch
from spellrace import agents, envs, training
from support import ONE_ROLLOUT, decisions
from torch import nn

GAME = envs.load("alfea")
WAYS_IN = {
    "torch_agent": lambda kind, out: training.torch_agent(kind(GAME), GAME, sample=True),
    "export": lambda kind, out: training.export(kind(GAME), out / "mine.onnx", GAME),
    "RunWriter": lambda kind, out: training.RunWriter(out, GAME).checkpoint(kind(GAME), 1),
    "train": lambda kind, out: training.train(GAME, out, model=kind, **ONE_ROLLOUT),
}


class Small(nn.Module):
    """Each subclass calls these parts in its own way."""

    def __init__(self, game):
        super().__init__()
        torch.manual_seed(0)
        self.core, self.head, self.critic = nn.GRUCell(97, 4), nn.Linear(4, 7), nn.Linear(4, 1)

    def heads(self, hidden):
        return self.head(hidden), self.critic(hidden)


def changing(hidden=lambda hidden: hidden, logits=lambda logits: logits):
    class Changed(Small):
        def forward(self, observations):
            first, values = self.heads(hidden(self.core(observations)))
            return logits(first), values

    return Changed


class UnknownState(Small):
    def forward(self, observations, past=None):
        return *self.heads(past := self.core(observations, past)), past


class StateAmongKeywords(Small):
    def forward(self, observations, **more):
        return *self.heads(past := self.core(observations, more.get("past"))), past


class SplitState(Small):
    def forward(self, observations, h=None, c=None):
        return *self.heads(after := self.core(observations, h)), after, 2 * after


class KeepsItsState(Small):
    state = None

    def forward(self, observations):
        fits = self.state is not None and len(self.state) == len(observations)
        self.state = self.core(observations, self.state if fits else None)
        return self.heads(self.state)


class MixesItsMemory(Small):
    memory_size = 4

    def forward(self, observations, memory):
        return *self.heads(after := self.core(observations, memory)), after.roll(1, 0)


def attending(hidden):
    return hidden + nn.functional.scaled_dot_product_attention(*[hidden[None]] * 3)[0]


FAULTY = {
    "unknown state": (UnknownState, "`past`, so it would play with no memory"),
    "keyword state": (StateAmongKeywords, "would play with no memory"),
    "split state": (SplitState, "one argument|one state"),
    "kept state": (KeepsItsState, "keeps a state in itself"),
    "dropout left on": (changing(nn.functional.dropout), "draw no random numbers"),
    "attention": (changing(attending), "depend on the other rows"),
    "batch statistics": (changing(lambda x: x - x.mean(0)), "depend on the other rows"),
    "row's place": (changing(lambda x: x + torch.arange(len(x))[:, None]), "the other rows"),
    "mixed memory": (MixesItsMemory, "depend on the other rows"),
    "softmax": (changing(logits=lambda x: x.softmax(1)), "Leave out its last Softmax"),
}


@pytest.mark.parametrize("way", WAYS_IN)
@pytest.mark.parametrize("fault", FAULTY)
def test_a_module_that_would_be_misplayed_is_refused_and_nothing_is_written(fault, way, tmp_path):
    kind, words = FAULTY[fault]
    with pytest.raises(envs.InputError, match=words):
        WAYS_IN[way](kind, tmp_path)
    assert not [file for file in tmp_path.rglob("*") if file.is_file()]


class OwnFirstState(Small):
    def forward(self, observations, state=None):
        state = self.core(
            observations, torch.ones(len(observations), 4) if state is None else state
        )
        return self.head(state), state


class StateBeforeValues(Small):
    def forward(self, observations, state=None):
        state = self.core(observations) + (0 if state is None else state)
        return self.head(state), state, self.critic(state)


class TwoMasks(Small):
    def forward(self, observations, padding_mask=None, action_mask=None):
        return self.heads(self.core(observations))


class MaskedSoftmax(Small):
    def forward(self, observations, mask):
        return self.head(self.core(observations)).softmax(1) * mask


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        (OwnFirstState, "begins with zeros"),
        (StateBeforeValues, "return it last"),
        (TwoMasks, "only one can be the `mask_argument`"),
        (MaskedSoftmax, "returns probabilities"),
        (changing(logits=nn.functional.sigmoid), "returns probabilities"),
    ],
)
def test_so_is_one_whose_state_or_masks_would_go_astray(kind, words):
    with pytest.raises(envs.InputError, match=words):
        training.torch_agent(kind(GAME), GAME, sample=True)


def test_logits_that_only_lie_between_0_and_1_may_be_sampled():
    gated = changing(torch.sigmoid, logits=lambda x: 0.3 + x / 100)
    assert training.torch_agent(gated(GAME), GAME, sample=True).sample


class ThirdHead(Small):
    def forward(self, observations):
        return *self.heads(hidden := self.core(observations)), hidden


class SaysItHasNoState(UnknownState):
    memory_size = 0


class Flags(Small):
    def forward(self, observations, mask_value=-1e9, deterministic=False):
        logits, values = self.heads(self.core(observations))
        return logits.masked_fill(torch.arange(7) == 0, mask_value), values


HONEST = {
    "zeros": changing(logits=torch.zeros_like),
    "positive": changing(logits=torch.exp),
    "log-probabilities": changing(logits=lambda x: x.log_softmax(1)),
    "dropout and batch norm": lambda game: nn.Sequential(
        nn.Linear(97, 8), nn.BatchNorm1d(8), nn.Dropout(), nn.Linear(8, 7)
    ),
    "third head": ThirdHead,
    "no state": SaysItHasNoState,
    "flags": Flags,
}


def shares_of(module, seen, masks):
    with torch.no_grad():
        answer = module.eval()(torch.tensor(seen).to(next(module.parameters()).dtype))
    logits = answer[0] if isinstance(answer, tuple) else answer
    return logits.double().masked_fill(~torch.tensor(masks), -torch.inf).softmax(1).numpy()


@pytest.fixture(scope="module")
def seen():
    return decisions(GAME, count=8)


@pytest.mark.parametrize("name", HONEST)
@pytest.mark.filterwarnings("error")
def test_an_honest_module_is_not(name, seen):
    agent = training.torch_agent(module := HONEST[name](GAME), GAME, sample=True)
    np.testing.assert_allclose(agent.probabilities(*seen), shares_of(module, *seen), atol=1e-6)


def test_probabilities_serve_to_find_the_likeliest_action(seen):
    kinds = changing(), FAULTY["softmax"][0]
    plain, soft = (training.torch_agent(kind(GAME), GAME).probabilities(*seen) for kind in kinds)
    np.testing.assert_array_equal(plain, soft)


class Embedding(nn.Module):
    """Its index is out of range unless the seat's field is one-hot."""

    def __init__(self, game):
        super().__init__()
        self.seats, self.trunk = nn.Embedding(4, 32), nn.Linear(97, 32)
        self.head, self.critic = nn.Linear(32, 7), nn.Linear(32, 1)

    def forward(self, observations):
        one_hot = observations[:, GAME.layout["seat"]]
        seat = (one_hot * torch.arange(1, 5).to(one_hot.dtype)).sum(1).long() - 1
        hidden = nn.functional.gelu(self.seats(seat) + self.trunk(observations))
        return 4 * self.head(hidden), self.critic(hidden).squeeze()


@pytest.mark.parametrize(
    ("precision", "slack"), [(torch.bfloat16, 0.03), (torch.float16, 0.004), (torch.float64, 1e-5)]
)
def test_a_module_of_any_precision_that_needs_real_observations_is_stored(
    precision, slack, seen, tmp_path
):
    torch.manual_seed(0)
    module = Embedding(GAME).to(precision)
    run = training.RunWriter(tmp_path, GAME, evaluation_games=8)
    for steps in (1, 2):  # the second puts new weights in the first one's graph
        module.head.weight.data.neg_()
        run.checkpoint(module, steps)
        stored = agents.load(f"{tmp_path}@last:sample=true", GAME)
        wanted = shares_of(module, *seen)
        np.testing.assert_allclose(stored.probabilities(*seen), wanted, atol=slack)
    assert stored.values(seen[0][:1]).shape == (1,)
    assert module.head.weight.dtype == precision


@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float64])
def test_such_a_model_trains(precision, seen, tmp_path):
    run = training.train(
        GAME, tmp_path, model=lambda game: Embedding(game).to(precision), **ONE_ROLLOUT
    )
    first, last = (agents.load(f"{run.folder}@{at}", GAME).logits(*seen) for at in (0, "last"))
    assert np.abs(last - first).max() > 0.01


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: changing(lambda x: torch.special.zeta(x.abs() + 2, 1.0))(GAME), "zeta"),
        (lambda: torch.jit.script(nn.Sequential(nn.Linear(97, 7))), "TorchScript"),
    ],
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_an_export_that_fails_gives_its_own_cause(make, cause, tmp_path):
    with pytest.raises(envs.InputError, match=f"cannot be stored as ONNX: .*{cause}") as refusal:
        training.export(make(), tmp_path / "mine.onnx", GAME)
    assert "branch" not in str(refusal.value)
