"""A run's logs for TensorBoard. An error in writing them names their folder."""

from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from ...common.files import writing_to


def logger_for(folder: Path) -> Logger:
    return Logger(None, [_TensorBoard(str(folder))])


class _TensorBoard(TensorBoardOutputFormat):
    def __init__(self, folder: str) -> None:
        self._folder = folder
        with writing_to(folder):
            super().__init__(folder)

    def write(self, *arguments: Any, **keywords: Any) -> None:
        with writing_to(self._folder):
            super().write(*arguments, **keywords)

    def close(self) -> None:
        with writing_to(self._folder):
            super().close()
