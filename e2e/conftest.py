"""The fixtures of every end-to-end test. See `harness` for how a test reads."""

import os
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import Model, World

# These need a large install of their own: see servers/run.
collect_ignore = ["servers"]


def pytest_sessionstart() -> None:
    routes = Path("/proc/self/net/route").read_text().splitlines()[1:]
    routes += [line for table in Path("/proc/self/net").glob("ipv6_route") for line in table.read_text().splitlines()]
    if any("lo" not in route.split() for route in routes) or "LOOPGEN_E2E_BINARY" not in os.environ:
        raise pytest.UsageError("start these tests with e2e/run, which cuts the agents off from the network")


@pytest.fixture
def model() -> Iterator[Model]:
    with Model() as model:
        yield model


@pytest.fixture
def world(tmp_path: Path, model: Model) -> Iterator[World]:
    tools, loopgen = (Path(os.environ[name]).resolve() for name in ("LOOPGEN_E2E_TOOLS", "LOOPGEN_E2E_BINARY"))
    world = World(tmp_path.resolve(), tools, loopgen, model.url)
    yield world
    world.close()
