"""The process that draws the screen for --tui. `watch.Watch` starts it."""

import gc
import os
import select
import signal
import sys


def main(log_path: str, lifeline: str, title: str, memory: str) -> None:
    """Show the events in a growing log, until the user quits or the run's process has gone.

    `lifeline` is the descriptor of a pipe whose other end the run holds open for as long as it
    wants the screen. `memory` is the run's --memory, or empty.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the run decides what an interrupt means
    gc.disable()  # the imports make many objects and no garbage
    from mrtool.tui.app import WatchApp
    from mrtool.tui.state.log import LogFollower
    from mrtool.tui.watch import QUIT_SIGNAL

    gc.freeze()
    gc.enable()
    run_pid = os.getppid()

    def is_run_gone() -> bool:
        readable, _, _ = select.select([int(lifeline)], [], [], 0)
        return bool(readable)

    with open(log_path, "rb") as file:
        app = WatchApp(title, LogFollower(file).read_new_events, is_run_gone, memory or None)
        app.run()
    has_user_quit_early = not (app.run_state.has_ended or app.return_code or is_run_gone())
    if has_user_quit_early:
        os.kill(run_pid, QUIT_SIGNAL)
    os._exit(0)  # a thread may still be loading results


if __name__ == "__main__":
    main(*sys.argv[1:])
