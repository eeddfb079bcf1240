"""Each measurement runs in a process of its own, confined to its cores."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from timing import rate, use_cores

_BURSTS, _BURST_SECONDS = 60, 0.01


def probe(python: str, script: str, name: str, *arguments: Any, cores: int = 1, **env: str) -> Any:
    """Call the function `name` of `script` under the interpreter `python`."""
    request = json.dumps([name, arguments, cores])
    command = [python, str(Path(__file__).with_name(script)), request]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=True, env=os.environ | env)
    return json.loads(done.stdout.splitlines()[-1])


def bursts(
    script: str, name: str, *arguments: Any, envs: list[dict[str, str]]
) -> list[list[float]]:
    """Rates in short bursts, by turns, of one process for each of `envs`.

    The function `name` returns the work to time. Neighbouring bursts see the same machine, so
    their ratio is steady even where the rates are not.
    """
    command = [
        sys.executable,
        str(Path(__file__).with_name(script)),
        json.dumps([name, arguments, 1]),
    ]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    def burst(process: subprocess.Popen[str]) -> float:
        print(file=process.stdin, flush=True)
        return float(process.stdout.readline())

    with contextlib.ExitStack() as running:
        processes = [
            running.enter_context(subprocess.Popen(command, env=os.environ | env, **pipes))
            for env in envs
        ]
        return [[burst(process) for process in processes] for _ in range(_BURSTS + 1)][1:]


def without_avx512() -> dict[str, str]:
    """The variables that cap Numba, torch and NumPy's products at AVX2, on x86."""
    from llvmlite.binding import get_host_cpu_features

    features = get_host_cpu_features()
    features.update(
        {name: False for name in features if name.startswith(("avx512", "avx10", "amx"))}
    )
    return {
        "NUMBA_CPU_FEATURES": features.flatten(),
        "ATEN_CPU_CAPABILITY": "avx2",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
        "OPENBLAS_CORETYPE": "Haswell",
    }


def serve(functions: dict[str, Any]) -> None:
    name, arguments, cores = json.loads(sys.argv[1])
    use_cores(cores)
    result = functions[name](*arguments)
    if not callable(result):
        print(json.dumps(result))
        return
    for _ in sys.stdin:
        print(rate(result, _BURST_SECONDS), flush=True)
