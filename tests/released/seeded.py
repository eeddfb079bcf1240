"""Digests of what seeds give, through every interface that a release offered."""

import contextlib
import hashlib
import io
import json
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock

import gymnasium
import numpy as np
from spellrace import agents, envs, evaluation, training
from spellrace.agents.alfea import strangers
from spellrace.cli.main import main

OWN_EVENTS = [
    {"tile": 3, "event": "troll"},
    {"tile": 5, "event": "forest_path", "to": 11},
    {"tile": 7, "event": "omen"},
    {"tile": 9, "event": "rival"},
    {"tile": 13, "event": "ill_wind", "to": 4},
]
GAMES = {
    "alfea": ("alfea", {}),
    "alfea_mini": ("alfea_mini", {}),
    "crowded alfea": ("alfea", {"players": 6, "colours": 8, "hand_size": 5, "fountain": 12}),
    "wizard_race": ("wizard_race", {}),
    "long race": ("wizard_race", {"players": 5, "laps": 2, "first_player": 3, "max_turns": 90}),
    "spellbook": ("spellbook", {}),
    "spellbook_open": ("spellbook_open", {}),
    "own spellbook": (
        "spellbook",
        {"players": 4, "tiles": 16, "laps": 3, "hand_limit": 4, "events": OWN_EVENTS},
    ),
}
GYMNASIUM_IDS = ("Alfea", "WizardRace", "Spellbook")
CHAMPIONS = ("alfea", "wizard_race", "spellbook", "spellbook_open")
STRANGERS = (
    *("modest", "territorial", "hoarder", "apprentice", "ruby", "wallflower", "rainbow", "echo"),
    *("deputy", "jealous", "thrifty", "quitter", "novice", "veteran", "sapphire", "diva"),
)
ANSWERS = {"Your age?": "33", "I liked them.": "4", "Which hand?": "l", "More?": "Très bien"}
OWN_TRAINER = {
    "steps": 2000,
    "seed": 0,
    "others": "greedy",
    "start_from": "champion",
    "hyperparameters": {"rate": 0.1},
    "evaluation_games": 10,
}
ENCODERS = {
    "alfea": ("alfea-frame-v1", "alfea-partners-v1"),
    "spellbook": ("race-positions-v1", "race-course-v1"),
}


def digest(parts):
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update((np.asarray(part, np.float64) + 0.0).tobytes())  # -0.0 is 0.0
    return hashed.hexdigest()[:24]


def varied(masks, turn):
    """A legal action for each mask, with no generator that a library could change."""
    masks = np.asarray(masks)
    return (masks * (1 + (np.arange(masks.shape[-1]) * 7 + turn * 3) % 11)).argmax(axis=-1)


def batch(game, **options):
    env = envs.batch_env(game, 70, seed=11, **options)
    step = env.reset()
    for _ in range(120):
        yield step.observations if "observe_all" in options else step.observations[step.acting]
        yield from step[1:]
        step = env.step(env.random_actions())


def playouts(game):
    yield from envs.random_playouts(game, 300, seed=12)


def aec(game):
    env = envs.aec_env(game)
    for seed in (13, None, None):
        env.reset(seed=seed)
        for turn, _ in enumerate(env.agent_iter()):
            seen, reward, terminated, truncated, _ = env.last()
            yield from (seen["observation"], seen["action_mask"], reward)
            env.step(None if terminated or truncated else varied(seen["action_mask"], turn))
        yield np.hstack(env.replay().moves)


def parallel(game):
    env = envs.parallel_env(game)
    for seed in (14, None):
        (seen, _), turn = env.reset(seed=seed), 0
        while env.agents:
            actions = {agent: varied(one["action_mask"], turn) for agent, one in seen.items()}
            (seen, rewards, *_), turn = env.step(actions), turn + 1
            yield from (env.state(), list(rewards.values()))


def gymnasium_env(name):
    env = gymnasium.make(f"spellrace/{name}-v0", others="random")
    for seed in (15, None, None):
        (seen, info), over, turn = env.reset(seed=seed), False, 0
        while not over:
            seen, reward, terminated, truncated, _ = env.step(varied(seen["action_mask"], turn))
            over, turn = terminated or truncated, turn + 1
            yield from (seen["observation"], reward, info["seat"])


def gymnasium_vector(name):
    env = gymnasium.make_vec(f"spellrace/{name}-v0", 3, others="random")
    for seed in (16, None, [5, 6, 7]):
        seen, _ = env.reset(seed=seed)
        for turn in range(50):
            seen, *results, info = env.step(varied(seen["action_mask"], turn))
            yield from (seen["observation"], *results, info["seat"])


def vec_env(name, **options):
    env = training.vec_env(name, 5, seed=17, **options)
    for _ in range(2):
        yield env.reset()
        for turn in range(40):
            yield from env.step(varied(env.action_masks(), turn))[:3]


def match(name, line_up):
    yield np.round(evaluation.match(name, line_up, 5000, seed=18).mean_returns, 9)


def play(name):
    seats = ["random", "greedy", *["polite"] * (envs.load(name).num_players - 2)]
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "game.json")
        with (
            mock.patch("sys.stdin", io.StringIO()),
            contextlib.redirect_stdout(io.StringIO()),
            contextlib.suppress(SystemExit),
        ):
            main(["play", name, *seats, "--seed=19", f"--save={saved}"])
        yield np.hstack(json.loads(saved.read_text())["moves"])


def champion(name):
    for layer in agents.load("champion", name).layers:
        yield from layer


def shipped_for_alfea():
    """Each stranger's choices or weights, the responses, `teammate` and the anchors."""
    game = envs.load("alfea")
    step = envs.batch_env(game, 40, seed=20).reset()
    specs = ["teammate"]
    for name, cells in strangers.anchors().items():
        specs += [f"stranger:name={name}", *(f"response:to={name},seats={n}" for n in cells)]
        yield [[cell["random"], cell["best"]] for cell in cells.values()]
    for agent in (agents.load(spec, game) for spec in specs):
        if hasattr(agent, "layers"):
            for layer in (*agent.layers, *getattr(agent, "cell", ())):
                yield from layer
        else:
            yield agent.probabilities(step.observations[step.acting], step.masks[step.acting])


def weights_of(agent):
    """All that a network has learned, in the order of the tensors' names."""
    return [tensor for _, tensor in sorted(agent.tensors().items())]


def shipped_weights(game, *specs):
    for spec in specs:
        yield from weights_of(agents.load(spec, game))


def eccentric_choices():
    game = envs.load("alfea")
    step = envs.batch_env(game, 40, seed=21).reset()
    for spec in ("eccentric:seed=0", "eccentric:seed=77", "quirky:seed=3", "counter"):
        agent, rng = agents.load(spec, game), np.random.default_rng(0)
        yield agent.act(step.observations[step.acting], step.masks[step.acting], rng)


def drawn_boards(name):
    for board in envs.draw_boards(name, "varied", count=3, seed=22):
        yield list(json.dumps(board.settings.plain(), sort_keys=True).encode())


def encoded(name):
    game = envs.load(name)
    env = envs.batch_env(game, 20, seed=23)
    step = env.reset()
    for _ in range(12):
        step = env.step(env.random_actions())
    for encoder in ENCODERS[name]:
        yield np.round(game.encoders[encoder].encode(step.observations[step.acting])[0], 3)


def branched_and_imagined(name):
    env = envs.batch_env(name, 10, seed=24)
    step = env.reset()
    imagined = envs.imagine(name, step.observations[step.acting], each=2, seed=25)
    for copies in (env.branch([0, 0, 3], seed=26), imagined):
        for turn in range(6):
            step = copies.step(varied(copies.shown.masks, turn))
            yield from (step.observations[step.acting], step.rewards)


def first_probabilities(weights, game):
    """What a network makes of a few deals. One with memory sees each twice."""
    network, step = agents.load(f"{weights}:sample=true", game), envs.batch_env(game, 3).reset()
    seen = step.observations[step.acting], step.masks[step.acting]
    if not hasattr(network, "memory_size"):
        return network.probabilities(*seen)
    _, memory = network.probabilities_with_memory(*seen, np.zeros((6, network.memory_size)))
    return network.probabilities_with_memory(*seen, memory)[0]


def digest_of_run(folder):
    stored = json.loads(Path(folder, "run.json").read_text())
    agent = agents.load(folder, envs.load(stored["game"], **stored["settings"]))
    if not hasattr(agent, "layers"):
        return digest(weights_of(agent))
    return digest(part for layer in agent.layers for part in layer)


def talking_match(transcript):
    """The arguments of a match in which a stand-in for a language model always rolls."""
    agent = agents.TextAgent("spellbook", lambda _: "[roll]", transcripts=transcript, name="rolls")
    return {"game": "spellbook", "agents": [agent, "greedy"], "games": 1, "seed": 27}


def cases():
    """Name -> a function that yields the arrays to digest."""
    found = {}
    for label, (name, settings) in GAMES.items():
        game = envs.load(name, **settings)
        for interface in (batch, playouts, aec, parallel):
            found[f"{interface.__name__}: {label}"] = partial(interface, game)
        found[f"batch of all seats: {label}"] = partial(batch, game, observe_all=True)
        found[f"batch with no forced moves: {label}"] = partial(
            batch, game, autoreset=False, skip_forced=True
        )
    for name in GYMNASIUM_IDS:
        for interface in (gymnasium_env, gymnasium_vector):
            found[f"{interface.__name__}: {name}"] = partial(interface, name)
    for name in ("alfea", "wizard_race", "spellbook"):
        found[f"vec_env: {name}"] = partial(vec_env, name, shaping=0.25)
        found[f"vec_env with others: {name}"] = partial(vec_env, name, others=["greedy", "random"])
        found[f"play: {name}"] = partial(play, name)
    found["match: alfea"] = partial(match, "alfea", ["random", "greedy", "polite", "greedy"])
    found["match: spellbook"] = partial(match, "spellbook", ["greedy", "random"])
    found["shipped for alfea"] = shipped_for_alfea
    responses = [f"response-v2:to={to},seats={n}" for to in STRANGERS for n in (1, 2)]
    found["response-v2 and teammate-v2"] = partial(
        shipped_weights, "alfea", *responses, "teammate-v2"
    )
    found["eccentric, quirky and counter"] = eccentric_choices
    for name in ("alfea", "spellbook", "spellbook_open"):
        found[f"champion-v2 and generalist: {name}"] = partial(
            shipped_weights, name, "champion-v2", "generalist"
        )
    for name in ENCODERS:
        for case in (drawn_boards, encoded, branched_and_imagined):
            found[f"{case.__name__}: {name}"] = partial(case, name)
    return found | {f"champion: {name}": partial(champion, name) for name in CHAMPIONS}
