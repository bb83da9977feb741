"""What a run sets up once. pytest reads this before it starts its workers, which inherit it."""

import os
import shutil
import signal
import tempfile


def pytest_configure(config):
    # A shell starts a background job with these ignored, which commands would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    # So does nohup with this one. A handler shields the run just as well, and is not inherited.
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)
    if not hasattr(config, "workerinput"):
        folder = os.environ["HALTER_TEST_PROGRAMS"] = tempfile.mkdtemp(prefix="halter-test-")
        os.chmod(folder, 0o755)
        config.add_cleanup(lambda: shutil.rmtree(folder))
