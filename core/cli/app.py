"""tokenloupe app"""

import signal
import subprocess
import sys

import typer

from ..paths import ROOT


def run(context: typer.Context) -> None:
    """Open the dashboard. Further flags go to Streamlit.

    \b
    tokenloupe app
    tokenloupe app --server.port 8600
    """
    server = subprocess.Popen(
        [sys.executable, "-m", "streamlit", "run", str(ROOT / "Home.py"), *context.args]
    )
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: server.terminate())
    raise typer.Exit(server.wait())
