import signal

import pytest

pytest.register_assert_rewrite("support")

# `&` and nohup start the tests with these ignored. Children inherit that, but not a handler.
for number in signal.SIGINT, signal.SIGHUP, signal.SIGQUIT:
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@pytest.fixture(params=["lttng", "perf"])
def tracer(request):
    """Runs a test once for each tracer: `scenario.save(tracer, tmp_path)`."""
    return request.param
