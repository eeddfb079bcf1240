"""What a user's loss is given."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from torch import Tensor


class Minibatch(NamedTuple):
    """The n decisions of one gradient step, as `loss(model, batch)` gets them. All are tensors.

    The other seats come in order from the one after the learner's. `logits`, `values`, `memory`
    and `extras` are the model's own outputs for these decisions, and carry its gradient.

    Attributes:
        observations: (n, size), what the learner's seat saw.
        masks: (n, actions) bool.
        actions: (n,), what it chose.
        advantages: (n,), normalised within the minibatch.
        returns: (n,), the targets of the critic.
        others_observations: (n, seats - 1, size), what each other seat saw at that moment. A
            loss with `reads_others_observations = False` gets a size of 0, which saves time.
        others_actions: (n, seats - 1), what each chose at that moment. Where seats take turns, it
            is each one's first real choice before the learner's next, or -1 if it had none. It
            is -1 too in the step that shows the ending of a game in a series.
        logits: (n, actions), with those of illegal actions left in.
        values: (n,).
        memory: (n, memory_size), after each decision.
        extras: A tuple of whatever else the model returns after its values, and before its memory.
        action_values: (n, actions) when looking ahead, and else None: what each legal action was
            found to be worth beside the `others_actions`. Illegal ones have 0.

    Examples:
        >>> def small_logits(model, batch):
        ...     return 1e-3 * batch.logits.square().mean()
        >>> quick = {"steps": 1, "streams": 8, "evaluation_games": 10}
        >>> training.train("alfea", "run", loss=small_logits, **quick).settings.loss
        '<small_logits>'
    """

    observations: "Tensor"
    masks: "Tensor"
    actions: "Tensor"
    advantages: "Tensor"
    returns: "Tensor"
    others_observations: "Tensor"
    others_actions: "Tensor"
    logits: "Tensor"
    values: "Tensor"
    memory: "Tensor"
    extras: tuple[Any, ...]
    action_values: "Tensor | None" = None


Loss = Callable[[Any, Minibatch], Any]
