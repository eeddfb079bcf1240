"""A plugin that spares the tests costly work which they would repeat, or never look at."""

import functools
import gc
import io
import sys
from pathlib import Path
from unittest import mock

import pytest
import quick_compiling
from matplotlib.figure import Figure
from PIL import Image
from spellrace.envs.boards import Boards

_render = Figure.savefig


def _save_a_blank(figure, target, *, format, **options):
    png = io.BytesIO()
    Image.new("L", (1, 1)).save(png, "png")
    write = Path(target).write_bytes if isinstance(target, str | Path) else target.write
    write({"png": png.getvalue(), "svg": b'<svg xmlns="http://www.w3.org/2000/svg"/>'}[format])


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Every chart is built, but rendering takes seven times as long."""
    Figure.savefig = _render if item.get_closest_marker("renders") else _save_a_blank


def pytest_collection_finish():
    quick_compiling.install()
    _draw_each_sample_of_boards_once()
    if torch := sys.modules.get("torch"):
        _list_onnx_operators_once(torch)
    gc.freeze()  # all that was imported is here to stay


def _draw_each_sample_of_boards_once():
    """A generator's takes a second, and each run asks for it twice."""
    draw, samples = Boards.sample.func, {}

    def sample(boards):
        if boards.listed:
            return draw(boards)
        game = boards.game
        key = game, game.label, repr(game.given), game.registration.generators[boards.generator]
        if key not in samples:
            samples[key] = draw(boards)
        return samples[key]

    Boards.sample.func = sample


def _list_onnx_operators_once(torch):
    """Torch reads the source of them all for each export, which takes as long as the rest."""
    export = torch.onnx.export

    @functools.cache
    def registries():
        from torch.onnx._internal.exporter._registration import ONNXRegistry

        return ONNXRegistry, functools.cache(ONNXRegistry.from_torchlib)

    def quick_export(*arguments, **options):
        registry, remembered = registries()
        with mock.patch.object(registry, "from_torchlib", staticmethod(remembered)):
            return export(*arguments, **options)

    torch.onnx.export = quick_export
