import contextlib
import itertools

import pytest

pytest.register_assert_rewrite("wire_client")

from bench.faro_service import Service  # noqa: E402


@pytest.fixture
def serve(faro, tmp_path):
    """serve(*options, secret=None) starts a service, which must stop cleanly after the test."""
    numbers = itertools.count()
    with contextlib.ExitStack() as services:

        def serve(*options, **settings):
            folder = tmp_path / f"service-{next(numbers)}"
            return services.enter_context(Service(folder, *options, **settings))

        yield serve
