"""Independent PPO in Flax on `jax_env`, behind JaxMARL's `LogWrapper`, whole in one file.

One network plays every seat of Alfea. Its checkpoints go through ONNX into a run, in the folder
that you name or else a temporary one, which ends as a standard row of `alfea_team-v1`.
"""

import sys
import tempfile
from pathlib import Path

import jax
import jax.numpy as jnp
import optax
from flax import linen as nn
from flax.training.train_state import TrainState
from jax2onnx import to_onnx
from jaxmarl.wrappers.baselines import LogWrapper
from spellrace import envs, evaluation, training

GAMES, STEPS, EPOCHS, MINIBATCHES = 256, 8, 2, 8
CHECKPOINTS, UPDATES = 8, 60  # between two checkpoints
RATE, GAMMA, LAMBDA, CLIP, ENTROPY, SHAPING = 2e-3, 0.9, 0.6, 0.2, 0.01, 1.2

game = envs.load("alfea")
env = LogWrapper(envs.jax_env(game))
decisions = GAMES * env.num_agents * STEPS  # in one update


class ActorCritic(nn.Module):
    @nn.compact
    def __call__(self, observations):
        def head(outputs, scale):
            hidden = observations
            for _ in range(2):
                hidden = nn.relu(nn.Dense(128, kernel_init=nn.initializers.orthogonal(1.4))(hidden))
            return nn.Dense(outputs, kernel_init=nn.initializers.orthogonal(scale))(hidden)

        return head(game.num_actions, 0.01), head(1, 1.0)


def policy(parameters, observations, masks):
    """The logarithm of each action's probability, and the critic's value."""
    logits, values = ActorCritic().apply(parameters, observations)
    return nn.log_softmax(jnp.where(masks, logits, -1e8)), values[..., 0]


def stacked(by_agent):
    return jnp.stack([by_agent[agent] for agent in env.agents])  # (agents, games, ...)


def chosen(log_probs, actions):
    return jnp.take_along_axis(log_probs, actions[..., None], axis=-1)[..., 0]


def team_magic(observations):
    """It grows by a quarter with each magic chip that the team wins, which shapes the reward."""
    return sum(observations[..., game.layout[f"magic[{seat}]"]].sum(-1) for seat in range(4))


def play(carry, key):
    learner, seen, state = carry
    choosing, stepping = jax.random.split(key)
    masks = stacked(jax.vmap(env.get_avail_actions)(state.env_state))
    log_probs, values = policy(learner.params, seen, masks)
    actions = jax.random.categorical(choosing, log_probs)
    observations, state, rewards, dones, info = jax.vmap(env.step)(
        jax.random.split(stepping, GAMES), state, dict(zip(env.agents, actions, strict=True))
    )
    after, over = stacked(observations), stacked(dones)
    won = stacked(rewards).max(axis=0) > 0
    paid = won + SHAPING * ~over * (team_magic(after) - team_magic(seen))
    rows = seen, masks, actions, chosen(log_probs, actions)
    return (learner, after, state), (rows, values, paid, over, info)


def loss(parameters, rows):
    seen, masks, actions, old_log_probs, advantages, targets = rows
    log_probs, values = policy(parameters, seen, masks)
    ratio = jnp.exp(chosen(log_probs, actions) - old_log_probs)
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    gain = jnp.minimum(ratio * advantages, ratio.clip(1 - CLIP, 1 + CLIP) * advantages)
    entropy = -(jnp.exp(log_probs) * log_probs).sum(axis=-1)
    return (0.5 * (values - targets) ** 2 - gain - ENTROPY * entropy).mean()


def update(carry, key):
    playing, shuffling = jax.random.split(key)
    (learner, seen, state), (rows, values, paid, over, info) = jax.lax.scan(
        play, carry, jax.random.split(playing, STEPS)
    )

    # Generalised advantage estimation.
    ahead = jnp.concatenate([values[1:], policy(learner.params, seen, True)[1][None]])
    surprises = paid + GAMMA * ~over * ahead - values
    _, advantages = jax.lax.scan(
        lambda later, now: (now[0] + GAMMA * LAMBDA * ~now[1] * later,) * 2,
        jnp.zeros_like(values[0]),
        (surprises, over),
        reverse=True,
    )
    rows = [jax.lax.collapse(part, 0, 3) for part in (*rows, advantages, advantages + values)]

    def descend(learner, some):
        gradients = jax.grad(loss)(learner.params, [part[some] for part in rows])
        return learner.apply_gradients(grads=gradients), None

    orders = [jax.random.permutation(one, decisions) for one in jax.random.split(shuffling, EPOCHS)]
    learner, _ = jax.lax.scan(descend, learner, jnp.array(orders).reshape(EPOCHS * MINIBATCHES, -1))
    returns = info["returned_episode_returns"].mean(where=info["returned_episode"])
    return (learner, seen, state), returns


def graph_of(learner):
    shapes = [("rows", game.observation_size)]  # a name makes that axis dynamic
    return to_onnx(lambda observations: ActorCritic().apply(learner.params, observations), shapes)


out = Path(sys.argv[1] if sys.argv[1:] else tempfile.mkdtemp())
run = training.RunWriter(
    out / "run",
    game,
    steps=CHECKPOINTS * UPDATES * decisions,
    rollout_steps=decisions,
    others=[],
    seed=0,
    evaluation_games=1000,
)
initialising, dealing, learning = jax.random.split(jax.random.key(0), 3)
rate = optax.linear_schedule(RATE, 0, CHECKPOINTS * UPDATES * EPOCHS * MINIBATCHES)
learner = TrainState.create(
    apply_fn=None,
    params=ActorCritic().init(initialising, jnp.zeros((1, game.observation_size))),
    tx=optax.chain(optax.clip_by_global_norm(0.5), optax.adam(rate, eps=1e-5)),
)
observations, state = jax.vmap(env.reset)(jax.random.split(dealing, GAMES))
carry = learner, stacked(observations), state
learn = jax.jit(lambda carry, key: jax.lax.scan(update, carry, jax.random.split(key, UPDATES)))

run.checkpoint(graph_of(learner), steps=0)
for stage, key in enumerate(jax.random.split(learning, CHECKPOINTS), start=1):
    carry, returns = learn(carry, key)
    steps = stage * UPDATES * decisions
    run.checkpoint(graph_of(carry[0]), steps, episode_return=returns[-1])
    print(f"{steps:,} steps: episode return {returns[-1]:.3f}")

result = evaluation.benchmark("alfea_team-v1", {"flax-ippo": run}, out=out / "results")
print(f"{result.table()}\nThe report, with its learning curve, is in {out / 'results'}.")
(row,) = result.methods
assert row["standard"] and len(row["curve"]) == CHECKPOINTS + 1 and row["score"]["low"] > 0.55
