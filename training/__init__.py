"""Masked PPO and looking ahead. They need the `train` extra, and load torch only when used."""

import importlib.util
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from ..agents.networks.base import chosen_encoder
from ..agents.rewards import Reward
from ..agents.specs import AgentsLike, parse_agents
from ..common.errors import InputError, require_extra
from ..envs.boards import Boards, BoardsLike
from ..envs.engine import registry
from ..envs.engine.batch import checked_batch_size
from .minibatch import Minibatch
from .models.declaring import import_onnx
from .models.importing import import_sb3
from .models.sharing import export
from .responses.learned import LearnedResponse, learn_best_response
from .runs.settings import TrainSettings
from .runs.starting import Run, require_training, train, train_seeds
from .runs.writer import RunWriter

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv

    from .fast import FastPPO
    from .models.muon import Muon

_NEEDING_TORCH = {"FastPPO": ".fast", "Muon": ".models.muon"}


def vec_env(
    game: registry.GameLike,
    num_games: int = 256,
    *,
    others: AgentsLike | None = None,
    seed: int | None = 0,
    shaping: float = 0.0,
    team_reward: bool = False,
    draw: str = "seat",
    own_seats: int | Sequence[int] = 1,
    series: int = 1,
    boards: BoardsLike | None = None,
    encoder: bool | str | None = None,
    illegal_action: str = "replace",
    max_episode_steps: int | None = None,
    render_mode: str | None = None,
    **settings: Any,
) -> "VecEnv":
    """A native Stable-Baselines3 `VecEnv`, for a trainer of your own.

    Observations are (streams, size) float32, and masks come from `action_masks()`. A stream follows
    one seat from each of its decisions to the next. Its last info has `episode`, as from `Monitor`.

    Args:
        game: A name, a preset, a board file or a `Game`.
        num_games: How many are played side by side.
        others: Agents for the other seats, drawn for each game; each game is then one stream. By
            default, or with `[]`, a game in which all act at once has a stream for every seat. Any
            other refuses `[]`, and is by default played against `random`. `{agent: weight}` draws
            some more often than others.
        seed: Fixes the games. With None they are drawn afresh.
        shaping: Extra reward for progress, in a game that registers some.
        team_reward: In a cooperative game, pay 1 for the team's win and nothing else.
        draw: Whether one of `others` is drawn for each `"seat"`, or one for the whole `"game"`.
        own_seats: Where all act at once, how many seats among `others` are streams. With
            `[1, 2]` half of the games have one, and the rest two.
        series: How many games an episode has, in the same seats among the same co-players. Between
            two of them comes [one step that shows the ending](../series.md#in-your-own-trainer).
        boards: A generator's name or a list, to play on [many boards](../boards.md). The number of
            streams is then rounded, so that every board can fill its share.
        encoder: True or a name, for the features and outputs of one of the game's encoders. With
            `boards` it is the portable one by default, if the game has one.
        illegal_action: `"replace"` plays the lowest legal one and warns once; `"raise"` raises.
        max_episode_steps: Cut an episode off after this many steps.
        render_mode: `"rgb_array"`, `"ansi"`, `"human"` or None. It shows the first stream's game.
        **settings: Game settings to change.

    Raises:
        InputError: If an argument is wrong.
        MissingExtraError: Without the `train` extra.

    Examples:
        >>> training.vec_env("alfea", num_games=8).reset().shape
        (32, 97)
    """
    require_training()
    from .vec_envs import EnvMaker

    game = registry.load(game, **settings)
    num_games = checked_batch_size("num_games", num_games, game, copies=3)
    if others is None:
        others = [] if game.simultaneous else "random"
    co_players = parse_agents(others) or None  # with None, the learner has every seat
    if co_players is None and not game.simultaneous:
        raise InputError(
            f"in {game.label} seats take turns, so `others` must name an agent. For self-play, "
            "give it training.torch_agent of your own module"
        )
    many = None if boards is None else Boards(game, boards)
    if co_players and boards is not None:
        co_players = [one.holding(one.load(game)) for one in co_players]
    given = {"draw": draw, "own_seats": own_seats, "series": series, "others": "random"}
    chosen = TrainSettings.checked(given | {"encoder": chosen_encoder(game, encoder, many)})
    if co_players is None and chosen.own_seats != (1,):
        raise InputError("own_seats needs `others` for the rest of the seats")
    maker = EnvMaker(
        Reward(game, shaping, team_reward),
        co_players,
        chosen.own_seats,
        chosen.draw,
        chosen.encoder,
        chosen.series,
        options=(illegal_action, max_episode_steps, render_mode),
    )
    env: VecEnv = maker.env(num_games, seed, many)
    return env


def torch_agent(
    module: Any,
    game: registry.GameLike,
    *,
    sample: bool = False,
    memory_size: int | None = None,
    state_argument: str | Literal[False] | None = None,
    mask_argument: str | Literal[False] | None = None,
    encoder: bool | str = False,
    **settings: Any,
) -> Any:
    """Make an agent of a torch module, for matches, tournaments, `exploit` and the benchmark.

    The module is not copied, so the agent always plays its present weights, in evaluation mode.

    Args:
        module: `forward(observations)` returns (n, actions) logits, alone or first in a tuple. A
            recurrent one also takes a state, and returns the new one last. That may be a tensor
            or several, and begins as zeros. The module may be compiled, scripted, exported or
            wrapped in `DataParallel`.
        game: A name, a preset, a board file or a `Game`.
        sample: Whether it draws its action. By default it plays the likeliest legal one.
        memory_size: The width of a state that is one (n, width) tensor. It is needed only if the
            module has no attribute of that name, and does not take a state of None.
        state_argument: The argument of `forward` that takes the state, or False if none does. By
            default it is the one that has no default, or a name such as `state`, `memory` or `hx`.
        mask_argument: The argument that takes the (n, actions) masks, or False if none does. By
            default it is the one with `mask` in its name.
        encoder: True or a name, if it reads that encoder's features and gives its outputs.
        **settings: Game settings to change.

    Raises:
        InputError: If the module does not fit the game, its state would be lost, its answers vary
            or depend on other rows, or it is to sample and returns probabilities.
        MissingExtraError: Without torch.

    Examples:
        >>> import torch
        >>> agent = training.torch_agent(torch.nn.Linear(48, 5), "wizard_race")
        >>> evaluation.exploit("wizard_race", agent).agent
        'Linear'
    """
    require_extra("train", "A torch agent", "torch")
    from .models.torch_agents import as_agent

    game = registry.load(game, **settings)
    return as_agent(module, game, sample, memory_size, mask_argument, state_argument, encoder)


__all__ = [
    "LearnedResponse",
    "Minibatch",
    "Run",
    "RunWriter",
    "TrainSettings",
    "export",
    "import_onnx",
    "import_sb3",
    "learn_best_response",
    "torch_agent",
    "train",
    "train_seeds",
    "vec_env",
]

if importlib.util.find_spec("sb3_contrib"):  # so that `import *` works without the extra
    __all__ += ["FastPPO", "Muon"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _NEEDING_TORCH:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        require_training()
        return getattr(importlib.import_module(_NEEDING_TORCH[name], __name__), name)
