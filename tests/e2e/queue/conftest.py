from contextlib import ExitStack

import pytest

from harness.parts import Parts


@pytest.fixture
def parts(model):
    """Makes a Parts that asks `model`, from extra settings."""
    with ExitStack() as stack:
        yield lambda **env: stack.enter_context(Parts({**model.env, **env}))
