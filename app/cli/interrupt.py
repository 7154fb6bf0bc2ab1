"""Makes Ctrl-C end a command within a second, whatever it is doing."""

import os
import signal
import socket
import threading
import time

import click

_PATIENCE = 0.6
"""The seconds that a command gets to clean up after itself."""


def watch_for_ctrl_c() -> None:
    """Start a thread that ends the process if Ctrl-C does not soon do so.

    Python handles a signal only between two of its own steps, so not within a compiled loop, nor
    while it waits for a tool's thread. The signal's number is written to a socket at once, though.
    No result is lost, since every file is written whole or not at all.
    """
    listening, signalled = socket.socketpair()
    signalled.setblocking(False)
    signal.set_wakeup_fd(signalled.detach())

    def watch() -> None:
        while listening.recv(1)[0] != signal.SIGINT:
            pass
        time.sleep(_PATIENCE)
        # The escape code shows the cursor, which a spinner may have hidden.
        click.echo("\x1b[?25h\nfewbits: interrupted", err=True)
        os._exit(130)

    threading.Thread(target=watch, daemon=True).start()
