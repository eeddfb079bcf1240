"""Jobs on a Ray cluster, or on a private Ray instance that talks to nothing else."""

import contextlib
import logging
import os
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, NamedTuple
from unittest import mock
from urllib.parse import urlsplit

from ..errors import InputError
from . import shipping


class Pool(NamedTuple):
    submit: Callable[[Any], Future[Any]]
    width: Callable[[], int]  # how many jobs to keep handed out, which may change as they run


class Needs(NamedTuple):
    """What one job asks of a cluster."""

    cores: int = 1
    gpu: bool | None = False  # None for one if the cluster has any


LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 5
_ON_THIS_MACHINE_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}


@contextlib.contextmanager
def ray_pool(
    function: Callable[[Any], Any], address: str | None, most: int | None, needs: Needs
) -> Iterator[Pool]:
    """Use `address`, else this process's Ray session, else RAY_ADDRESS, else a private instance."""
    import cloudpickle
    import ray

    address = address or os.environ.get("RAY_ADDRESS")
    with contextlib.ExitStack() as session:
        if not ray.is_initialized():
            session.enter_context(
                private_ray() if address in (None, "local") else _joined(str(address))
            )
        # As bytes, since they can be unpickled only once the user's modules have arrived.
        shared = ray.put((shipping.users_sources(), cloudpickle.dumps(function)))
        # Not through `options`: only so does Ray end a GPU's worker, which frees its memory.
        task, started = ray.remote(**_resources(needs))(_call), []

        def width() -> int:
            return most or 2 * max(int(ray.cluster_resources().get("CPU", 1)), 1)

        def submit(job: Any) -> Any:
            reference = task.remote(shared, cloudpickle.dumps(job))
            started.append((reference, reference.future()))
            started[:] = [pair for pair in started[:-1] if not pair[1].done()] + started[-1:]
            return started[-1][1]

        try:
            yield Pool(submit, width)
        finally:
            for reference, future in started:
                if not future.done():
                    ray.cancel(reference, force=True)


@contextlib.contextmanager
def private_ray() -> Iterator[str]:
    """A Ray instance on the loopback address, with no dashboard or usage statistics.

    It runs for the length of a `with` block, which is given its address.

    Examples:
        >>> def cores():
        ...     import ray
        ...
        ...     with evaluation.private_ray():
        ...         return ray.cluster_resources()["CPU"]
    """
    import ray
    from ray._private import ray_constants
    from ray._private.node import Node

    if not (hasattr(Node, "start_api_server") and hasattr(ray_constants, "ENABLE_RAY_CLUSTER")):
        raise InputError(
            f"Ray {ray.__version__} cannot be kept to this machine. Install the version that the "
            "'ray' extra asks for, or start a cluster yourself and give its address"
        )
    # Even with both switched off, Ray starts a dashboard process that asks cloud metadata
    # addresses which provider this is. Nothing here needs that process.
    with _loopback_only(), mock.patch.object(Node, "start_api_server"):
        ray.init(
            "local", include_dashboard=False, _node_ip_address=LOOPBACK, logging_level=logging.ERROR
        )
        try:
            yield str(ray.get_runtime_context().gcs_address)
        finally:
            ray.shutdown()


@contextlib.contextmanager
def _joined(address: str) -> Iterator[None]:
    import ray

    place = urlsplit(address if "://" in address else f"//{address}")
    with _loopback_only() if place.hostname == LOOPBACK else contextlib.nullcontext():
        try:
            if place.port is not None:  # Ray itself would keep trying for many minutes
                socket.create_connection((place.hostname, place.port), _CONNECT_SECONDS).close()
            ray.init(address, logging_level=logging.ERROR)
        except (OSError, ValueError) as error:
            raise InputError(f"no Ray cluster answers at {address!r}: {error}") from None
        try:
            yield
        finally:
            ray.shutdown()


@contextlib.contextmanager
def _loopback_only() -> Iterator[None]:
    """Stop Ray, here and in what it starts, from swapping 127.0.0.1 for an outward address."""
    from ray._private import ray_constants

    with (
        mock.patch.dict(os.environ, _ON_THIS_MACHINE_ONLY),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
    ):
        yield


def _resources(needs: Needs) -> dict[str, Any]:
    """A job that no machine could take would wait for ever."""
    import ray

    nodes: Any = ray.nodes
    machines = [node["Resources"] for node in nodes() if node["Alive"]]
    has_gpu = any(machine.get("GPU") for machine in machines)
    if needs.gpu and not has_gpu:
        raise InputError("the Ray cluster has no GPU now. Add a machine with one, or use the cpu")
    largest = max(int(machine.get("CPU", 1)) for machine in machines)
    gpus = has_gpu if needs.gpu is None else needs.gpu
    return {"num_cpus": max(min(needs.cores, largest), 1), "num_gpus": int(gpus)}


def _call(shared: tuple[shipping.Sources, bytes], job: bytes) -> Any:
    import cloudpickle

    shipping.unpack(shared[0])
    return cloudpickle.loads(shared[1])(cloudpickle.loads(job))
