"""Fixtures for the end-to-end tests. The classes behind them are in harness/."""

from contextlib import ExitStack

import pytest

import harness
import harness.browser


@pytest.fixture(scope="module")
def model():
    """The module's scripted model. Its script and records are reset before each test."""
    with harness.ScriptedModel() as scripted:
        yield scripted


@pytest.fixture(autouse=True)
def reset_model(request):
    if "model" in request.fixturenames:
        request.getfixturevalue("model").reset()


@pytest.fixture(scope="module")
def system_options():
    """Arguments for `system`. A module overrides this fixture, say with {"sandboxes": 1}."""
    return {}


@pytest.fixture(scope="module")
def system(model, system_options):
    """A running system that the module shares. It asks `model`, and caches no reply."""
    env = {**model.env, "ASKQ_LLM_CACHE": "off", **system_options.get("env", {})}
    with harness.System(**{**system_options, "env": env}) as running:
        yield running


@pytest.fixture
def start_system():
    """Starts systems of the test's own, from System's arguments, and stops them afterwards."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(harness.System(**options))


@pytest.fixture(scope="session")
def postgres():
    """A cluster that many tests share. One that restarts or configures it makes its own."""
    with harness.Postgres() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def mysql():
    """A MariaDB server that many tests share, or the server that $ASKQ_TEST_MYSQLD names."""
    with harness.MySQL() as server:
        yield server


@pytest.fixture(scope="module")
def tab():
    with harness.browser.chromium_context() as context:
        yield context.new_page()


@pytest.fixture
def visit(tab, system):
    """`visit(key, width)` signs in, by default as the owner. The system needs {"http": True}."""
    with harness.browser.visits(tab, system) as open_link:
        yield open_link


class DataSets:
    """`shared_data / "bird/train.json"` is that file's path, or skips the test without `bird`."""

    def __truediv__(self, path):
        name = path.partition("/")[0]
        if not (harness.SHARED_DATA / name).is_dir():
            pytest.skip(f"the data set is absent: tests/fetch_data.py {name}")
        return harness.SHARED_DATA / path


@pytest.fixture(scope="session")
def shared_data():
    return DataSets()


@pytest.fixture(scope="session")
def cases():
    return harness.cases
