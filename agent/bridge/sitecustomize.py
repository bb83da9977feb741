"""Put first on the PYTHONPATH of a task that may be debugged with debugpy: see bridge.h.

It takes itself off the path again, and runs whichever sitecustomize it was hiding.
"""

import os
import sys


def step_aside():
    folder = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    rest = os.environ.pop("PYTHONPATH", "").split(os.pathsep)
    rest = [entry for entry in rest if entry != folder]
    if rest:
        os.environ["PYTHONPATH"] = os.pathsep.join(rest)

    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


def take_ticket():
    """The port at which a debugger waits, or None."""
    try:
        ticket = os.environ.pop("HALTER_DEBUG_TICKET")
        port = int(os.readlink(ticket))
        os.unlink(ticket)
        return port
    except (KeyError, OSError):
        return None


def meet_debugger(port):
    """Dials it directly. debugpy's usual adapter would listen on ports that check nobody."""
    import functools
    import socket
    import time

    # Otherwise it warns of the standard library's frozen modules, on the task's stderr.
    os.environ.setdefault("PYDEVD_DISABLE_FILE_VALIDATION", "1")
    try:
        import debugpy.server
    except ImportError:
        socket.create_connection(("127.0.0.1", port)).close()
        print("halter: --debug=python needs debugpy, which {0} lacks ({0} -m pip install debugpy)"
              .format(sys.executable), file=sys.stderr, flush=True)
        os._exit(126)

    # Left to itself, it would wait for ever for a client that has gone.
    pydevd = sys.modules["pydevd"]
    pydevd.settrace = functools.partial(pydevd.settrace, wait_for_ready_to_run=False)
    debugpy.configure(subProcess=False)
    debugpy.connect(("127.0.0.1", port))
    # It now counts as ready to run at once, but as attached only when the breakpoints are set.
    debugger = pydevd.get_global_debugger()
    reader = debugger and debugger.reader
    while reader and reader.is_alive() and not debugger.is_attached():
        time.sleep(0.01)


try:
    step_aside()
finally:
    waiting_at = take_ticket()
    if waiting_at:
        meet_debugger(waiting_at)
