"""What exact evaluation needs of an agent: its probabilities, checked."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..common.arrays import Array
from ..common.errors import InputError
from ..common.fingerprints import is_users
from ..envs.jit.compiler import kernel
from .answers import PlayedTogether
from .interface import Agent, has_memory
from .player import AgentError
from .population import Population, chances_of

_PROBE_ROWS, _MEMORY_PROBES = 64, 4
_SUM_SLACK = 1e-4  # room for float32 arithmetic
_FEWEST_DRAWS = 2048  # by which an agent's actions are compared with its probabilities
_TIPPED = 1e-5  # the share of choices that rounding may tip between near ties
_EVIDENCE = 25  # Bernstein's bound then blames a truthful agent with a chance of about e^-25


class NoExactAnswerError(InputError):
    """The game or the agent cannot be worked out exactly. The message says what to do instead.

    Examples:
        >>> agents.solve("spellbook")
        Traceback (most recent call last):
        spellrace.agents.exact.NoExactAnswerError: spellbook has 4,321,800 positions and hidden ...
    """


class ExactPolicy:
    """An agent's `probabilities`; without them, its `act`, which must then be deterministic."""

    def __init__(self, label: str, agent: Agent) -> None:
        self.label, self.agent = label, agent
        self._rng, self._draws = np.random.default_rng(0), 0

    def refuse_memory(self) -> None:
        if isinstance(self.agent, Population):
            raise NoExactAnswerError(
                f"agent {self.label!r} is a population, so it has memory of a member that its "
                "opponent cannot see. `spellrace exploit --bounds` gives both bounds"
            )
        if has_memory(self.agent):
            raise NoExactAnswerError(
                f"agent {self.label!r} has memory, so it has no fixed policy to evaluate exactly. "
                "`spellrace exploit --learn` gives a lower bound"
            )

    def with_memory(self, observations: Array, masks: Array, memory: Array) -> tuple[Array, Array]:
        """Probabilities and the new memory, which must not depend on any dice of the agent's."""

        def act() -> Any:
            shown = observations.copy(), masks.copy(), self._rng, memory.copy()
            return self._ask_for_two("act_with_memory", *shown)

        if hasattr(self.agent, "probabilities_with_memory"):
            seen = observations.copy(), masks.copy(), memory.copy()
            answer, new = self._ask_for_two("probabilities_with_memory", *seen)
            probabilities = self._as_probabilities(answer, masks)
            self._check_actions(probabilities, lambda: act()[0], "_with_memory")
        else:
            answers = [act() for _ in range(_MEMORY_PROBES)]
            actions, new = answers[0]
            if not all(np.array_equal(actions, a) and np.array_equal(new, m) for a, m in answers):
                raise self._not_deterministic("probabilities_with_memory")
            chosen = self._as_array(actions, masks.shape[:1], "iu")
            probabilities = self._as_probabilities(_one_hot(chosen, masks), masks)
        return probabilities, self._as_array(new, memory.shape, "fiub").astype(np.float32)

    def __call__(self, observations: Array, masks: Array) -> Array:
        self.refuse_memory()
        if not hasattr(self.agent, "probabilities"):
            # A slow agent that is plainly random is refused after a few rows.
            some = slice(None, None, max(len(masks) // _PROBE_ROWS, 1))
            self._deterministic_actions(observations[some], masks[some])
            actions = self._deterministic_actions(observations, masks)
            return self._as_probabilities(_one_hot(actions, masks), masks)
        shown = observations.copy() if self._may_disagree() else observations
        found = self._as_probabilities(self._ask("probabilities", shown, masks.copy()), masks)
        self._check_actions(
            found, lambda: self._ask("act", observations.copy(), masks.copy(), self._rng)
        )
        return found

    def _may_disagree(self, suffix: str = "") -> bool:
        """Our own `act` draws from our own `probabilities`, whatever a subclass scores."""
        methods = [getattr(self.agent, name + suffix, None) for name in ("act", "probabilities")]
        return None not in methods and any(
            is_users(one) or getattr(one, "__self__", None) is not self.agent for one in methods
        )

    def _check_actions(self, chances: Array, act: Callable[[], Array], suffix: str = "") -> None:
        """Refuse an agent that does not act by its probabilities: they describe another agent."""
        if not (len(chances) and self._may_disagree(suffix)):
            return
        times = max((_FEWEST_DRAWS - self._draws) // len(chances), 1)
        self._draws += times * len(chances)
        drawn = (self._as_array(act(), chances.shape[:1], "iu") for _ in range(times))
        taken = np.sum([_one_hot(actions, chances) for actions in drawn], axis=0)
        agrees = taken[chances == 0].sum() <= _TIPPED * len(chances)
        # How often each action is taken; then the least likely, and so on up to the likeliest.
        by_rank = np.arange(len(chances))[:, None], chances.argsort(axis=1)
        for shares, counts in ((chances, taken), (chances[by_rank], taken[by_rank])):
            variance = times * np.abs(shares * (1 - shares)).sum(axis=0)
            room = np.sqrt(2 * _EVIDENCE * variance) + _EVIDENCE + _TIPPED * len(chances)
            agrees &= (np.abs((counts - times * shares).sum(axis=0)) <= room).all()
        if not agrees:
            raise NoExactAnswerError(
                f"agent {self.label!r} does not choose in `act{suffix}` as its "
                f"`probabilities{suffix}` say, so an exact answer would be another agent's. Make "
                "them agree: in a subclass of ours, override `distribution` in place of `act`"
            )

    def _as_probabilities(self, answer: Array, masks: Array) -> Array:
        probabilities = self._as_array(answer, masks.shape, "fiub").astype(np.float64, order="C")
        row = _normalise(probabilities, masks)
        if row >= 0:
            raise AgentError(
                f"agent {self.label!r} gave the probabilities {probabilities[row].tolist()} where "
                f"the legal actions are {np.flatnonzero(masks[row]).tolist()}: they must sum to 1, "
                "with none on an illegal action"
            )
        return probabilities

    def _deterministic_actions(self, observations: Array, masks: Array) -> Array:
        answers = [self._ask("act", observations.copy(), masks.copy(), self._rng) for _ in range(2)]
        first, second = (self._as_array(answer, masks.shape[:1], "iu") for answer in answers)
        if (first != second).any():
            raise self._not_deterministic("probabilities")
        return first

    def _not_deterministic(self, method: str) -> NoExactAnswerError:
        return NoExactAnswerError(
            f"agent {self.label!r} is not deterministic and has no `{method}` method. "
            "Give it one, or use `spellrace exploit --learn` for a lower bound"
        )

    def _ask_for_two(self, method: str, *arguments: Any) -> tuple[Array, Array]:
        try:
            with PlayedTogether(self.label):
                answer, memory = getattr(self.agent, method)(*arguments)
            return np.array(answer), np.array(memory)
        except Exception as error:
            raise AgentError(f"agent {self.label!r} raised {error!r} in {method}") from error

    def _ask(self, method: str, *arguments: Any) -> Array:
        try:
            with PlayedTogether(self.label):
                return np.array(getattr(self.agent, method)(*arguments))
        except Exception as error:
            raise AgentError(f"agent {self.label!r} raised {error!r} in {method}") from error

    def _as_array(self, answer: Array, shape: tuple[int, ...], kinds: str) -> Array:
        if answer.shape != shape or answer.dtype.kind not in kinds:
            raise AgentError(
                f"agent {self.label!r} returned {answer.dtype} of shape {answer.shape}, "
                f"not {'numbers' if 'f' in kinds else 'integers'} of shape {shape}"
            )
        return answer


def _one_hot(actions: Array, like: Array) -> Array:
    return np.asarray(actions[:, None] == np.arange(like.shape[1]))


def mixture_of(label: str, agent: Agent) -> tuple[list[ExactPolicy], list[float]]:
    """The policy of each agent that it may turn out to be, and the chance of each."""
    members, chances = zip(*chances_of(agent), strict=True)
    if len(members) == 1:
        return [ExactPolicy(label, members[0])], [1.0]
    labels = (f"{label}, member {number + 1} of {len(members)}" for number in range(len(members)))
    return list(map(ExactPolicy, labels, members)), list(chances)


@kernel
def _normalise(probabilities: Array, masks: Array) -> int:
    """Make each row sum to 1 exactly. Returns the first row that is no distribution, or -1."""
    for row in range(len(masks)):
        total = stray = 0.0
        for action in range(masks.shape[1]):
            share = probabilities[row, action]
            total += share * masks[row, action]
            stray += abs(share) * ((share < 0) | (not masks[row, action]))
        if not abs(total - 1) + stray < _SUM_SLACK:
            return row
        if total != 1 or stray:
            for action in range(masks.shape[1]):
                probabilities[row, action] *= masks[row, action] / total
    return -1
