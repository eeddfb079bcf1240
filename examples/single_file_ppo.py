"""Masked PPO on `batch_env`, whole in one file. One network plays every seat of Alfea.

It writes a run, in the folder that you name or else a temporary one, for a benchmark to take.
"""

import sys
import tempfile

import numpy as np
import torch
from spellrace import envs, evaluation, training
from torch import nn

GAMES, STEPS, UPDATES, EPOCHS, MINIBATCHES = 256, 16, 40, 2, 8
RATE, GAMMA, LAMBDA, CLIP, ENTROPY = 3e-3, 0.99, 0.7, 0.2, 0.01

torch.manual_seed(0)
torch.set_num_threads(1)
game = envs.load("alfea", fountain=18)
batch = envs.batch_env(game, GAMES, seed=0)


def network(outputs: int) -> nn.Module:
    layers = nn.Linear(game.observation_size, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU()
    return nn.Sequential(*layers, nn.Linear(64, outputs))


def policy(observations: torch.Tensor, masks: torch.Tensor) -> torch.distributions.Categorical:
    return torch.distributions.Categorical(logits=actor(observations).masked_fill(~masks, -1e8))


actor, critic = network(game.num_actions), network(1)
parameters = [*actor.parameters(), *critic.parameters()]
optimiser = torch.optim.Adam(parameters, RATE, eps=1e-5)
out = sys.argv[1] if sys.argv[1:] else tempfile.mkdtemp()
decisions = GAMES * game.num_players * STEPS  # in one update
run = training.RunWriter(
    out,
    game,
    steps=UPDATES * decisions,
    rollout_steps=decisions,
    others=[],
    seed=0,
    evaluation_games=1000,
)
run.checkpoint(actor, steps=0)
step = batch.reset()
for update in range(UPDATES):
    optimiser.param_groups[0]["lr"] = RATE * (1 - update / UPDATES)

    # Play. Every tensor is (games, seats, ...). They are copies, as the batch reuses its arrays.
    rollout, returns = [], []
    with torch.no_grad():
        for _ in range(STEPS):
            observations, masks = torch.tensor(step.observations), torch.tensor(step.masks)
            choice = policy(observations, masks)
            actions = choice.sample()
            step = batch.step(actions.numpy())
            over = step.terminated | step.truncated  # such a slot already shows its next game
            chosen = observations, masks, actions, choice.log_prob(actions)
            rollout.append((*chosen, torch.tensor(step.rewards), torch.tensor(~over)[:, None]))
            returns += step.rewards[over].mean(axis=1).tolist()
        observations, masks, actions, old_log_probs, rewards, goes_on = map(
            torch.stack, zip(*rollout, strict=True)
        )
        values = critic(torch.cat([observations, torch.tensor(step.observations)[None]]))[..., 0]

    # Generalised advantage estimation.
    advantages, ahead = torch.zeros_like(rewards), 0
    for t in reversed(range(STEPS)):
        surprise = rewards[t] + GAMMA * goes_on[t] * values[t + 1] - values[t]
        advantages[t] = ahead = surprise + GAMMA * LAMBDA * goes_on[t] * ahead
    columns = observations, masks, actions, old_log_probs, advantages, advantages + values[:-1]
    rows = [column.flatten(0, 2) for column in columns]

    # Learn.
    for _ in range(EPOCHS):
        for some in torch.randperm(len(rows[0])).chunk(MINIBATCHES):
            seen, legal, taken, old, advantage, target = (column[some] for column in rows)
            choice = policy(seen, legal)
            ratio = (choice.log_prob(taken) - old).exp()
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
            gain = torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
            error = critic(seen)[:, 0] - target
            loss = (0.5 * error**2 - gain - ENTROPY * choice.entropy()).mean()
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(parameters, 0.5)
            optimiser.step()
    if update % 5 == 4:
        run.checkpoint(actor, steps=(update + 1) * decisions)
        print(f"update {update + 1}: episode return {np.mean(returns):.3f}")

trained, chance = (evaluation.match(game, agent).wins[0] for agent in (run, "random"))
print(f"in {out}, the team wins {trained.percent()}, and at random {chance.percent()}")
assert trained.low > chance.high
