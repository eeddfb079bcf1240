"""Our method for getting to know Alfea's partners over a series: a `model` and its `loss`."""

from .anticipator import Anticipator, anticipation_loss

__all__ = ["Anticipator", "anticipation_loss"]
