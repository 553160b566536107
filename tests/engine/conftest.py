import pytest

from tests.engine.stage import Stage


@pytest.fixture
def stage():
    stage = Stage("Ann", "Bob")
    yield stage
    stage.close()
