import pytest

pytest.register_assert_rewrite("support")


@pytest.fixture(params=["lttng", "perf"])
def tracer(request):
    """Runs a test once for each tracer: `scenario.save(tracer, tmp_path)`."""
    return request.param
