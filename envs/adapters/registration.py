"""The ids under which PettingZoo and Gymnasium know the games."""

import gymnasium
import pettingzoo

from ..engine.registry import CATALOGUE


def pettingzoo_id(name: str) -> str:
    return f"spellrace/{name}-v{CATALOGUE[name].kind.version}"


def gymnasium_id(name: str) -> str:
    return f"spellrace/{name.title().replace('_', '')}-v{CATALOGUE[name].kind.version}"


def register_all() -> None:
    for name in CATALOGUE:
        which = {"game": name}
        pettingzoo.register("aec", pettingzoo_id(name), "spellrace.envs:aec_env", kwargs=which)
        pettingzoo.register(
            "parallel", pettingzoo_id(name), "spellrace.envs:parallel_env", kwargs=which
        )
        # These two seat agents at the table, so they live a layer up and are named by string.
        gymnasium.register(
            gymnasium_id(name),
            "spellrace.agents.single_seat.gymnasium_env:SeatEnv",
            vector_entry_point="spellrace.agents.single_seat.gymnasium_vector:SeatVectorEnv",
            kwargs=which,
        )
