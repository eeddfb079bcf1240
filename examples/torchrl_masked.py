"""A few iterations of masked policy gradient in TorchRL. `make examples` installs what it needs."""

import torch
from spellrace import envs
from tensordict.nn import TensorDictModule
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor

torch.manual_seed(0)
torch.set_num_threads(1)
fairies = envs.parallel_env("alfea", players=2, fountain=17, illegal_action="raise")
env = PettingZooWrapper(fairies, use_mask=True, categorical_actions=True, seed=0)

network = MLP(fairies.game.observation_size, fairies.game.num_actions, num_cells=[64])
policy = ProbabilisticActor(
    TensorDictModule(network, [("player", "observation", "observation")], [("player", "logits")]),
    in_keys={"logits": ("player", "logits"), "mask": ("player", "action_mask")},
    out_keys=[("player", "action")],
    distribution_class=MaskedCategorical,
)
optimiser = torch.optim.Adam(policy.parameters(), lr=1e-2)

for iteration in range(1, 4):
    with torch.no_grad():
        games = [env.rollout(100, policy) for _ in range(32)]
    returns = torch.stack([game["next", "player", "reward"].sum(0).squeeze(-1) for game in games])
    chances = [policy.get_dist(game).log_prob(game["player", "action"]).sum(0) for game in games]
    loss = -((returns - returns.mean()) * torch.stack(chances)).mean()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    print(f"iteration {iteration}: mean return {returns.mean():.3f}")
