"""The screen's end of --tui. `watching` starts it."""

import gc
import os
import select
import signal
import sys


def main(log: str, lifeline: str, title: str, memory: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the run decides
    gc.disable()
    from mrtool.tui.app import WatchApp
    from mrtool.tui.state.log import Tail
    from mrtool.tui.watch import QUIT_SIGNAL

    gc.freeze()
    gc.enable()
    run = os.getppid()

    def is_run_gone() -> bool:
        return bool(select.select([int(lifeline)], [], [], 0)[0])

    with open(log, "rb") as file:
        app = WatchApp(title, Tail(file), is_run_gone, memory or None)
        app.run()
    if not (app.story.has_ended or app.return_code or is_run_gone()):
        os.kill(run, QUIT_SIGNAL)
    os._exit(0)  # a thread may still be loading results


if __name__ == "__main__":
    main(*sys.argv[1:])
