"""Training with MaskablePPO. It needs the `train` extra, and loads torch only when it is used."""

from .runs import Run, train, train_seeds
from .settings import TrainSettings
