import pytest

from planner.planning import SHOP


@pytest.fixture(scope="module")
def shop(system):
    """Adds the source `shop`, and gives its path."""
    return system.add_sqlite("shop", SHOP)
