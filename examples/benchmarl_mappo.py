"""BenchMARL's MAPPO, with masks and a critic that sees the global state. No logger is on."""

import tempfile

import torch
from benchmarl.algorithms import MappoConfig
from benchmarl.environments import PettingZooClass
from benchmarl.experiment import Experiment, ExperimentConfig
from benchmarl.models import MlpConfig
from spellrace import envs, evaluation, training
from tensordict import TensorDict
from torchrl.envs import PettingZooWrapper

torch.set_num_threads(1)
game = envs.load("alfea", players=2, rounds=1, fountain=18, glory=0)


class Alfea(PettingZooClass):
    def get_env_fun(self, num_envs, continuous_actions, seed, device):
        options = {"use_mask": True, "categorical_actions": True, "return_state": True}
        return lambda: PettingZooWrapper(envs.parallel_env(game), device=device, **options)

    def supports_discrete_actions(self):
        return True


config = ExperimentConfig.get_from_yaml()
config.loggers, config.create_json, config.evaluation, config.render = [], False, False, False
config.lr, config.max_n_frames, config.on_policy_n_envs_per_worker = 5e-3, 6000, 1
config.on_policy_collected_frames_per_batch = 500
config.on_policy_minibatch_size, config.on_policy_n_minibatch_iters = 250, 10
model = MlpConfig(num_cells=[64], layer_class=torch.nn.Linear, activation_class=torch.nn.ReLU)
with tempfile.TemporaryDirectory() as config.save_folder:
    task = Alfea("alfea", {"max_cycles": 10})
    experiment = Experiment(task, MappoConfig.get_from_yaml(), model, 0, config)
    experiment.run()


class Actor(torch.nn.Module):
    """The shared policy takes a row for every fairy, so each is given the same one."""

    def forward(self, observations, action_mask):
        rows = {("observation", "observation"): observations, "action_mask": action_mask}
        twice = {key: part[:, None].expand(-1, 2, -1) for key, part in rows.items()}
        given = TensorDict({"player": TensorDict(twice, [len(observations), 2])}, len(observations))
        return experiment.policy(given)["player", "logits"][:, 0]


trained, chance = (
    evaluation.match(game, one).wins[0] for one in (training.torch_agent(Actor(), game), "random")
)
print(f"the team wins {trained.percent()}, and at random {chance.percent()}")
assert trained.low > chance.high
