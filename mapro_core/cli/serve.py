"""Open the app, on loopback only. Its other settings are in .streamlit/config.toml beside app.py."""

import socket
import threading
import time
import webbrowser

from mapro_core.errors import InputError
from mapro_core.runs.shipped_files import APP_FOLDER

ADDRESS = "127.0.0.1"
USUAL_PORTS = range(8501, 8601)
START_SECONDS = 60


def serve(port: int | None, browser: bool) -> None:
    free = next((number for number in ([port] if port else USUAL_PORTS) if _is_free(number)), None)
    if free is None:
        raise InputError(f"Port {port or USUAL_PORTS[0]} is taken or not allowed. Choose another with --port.")
    from streamlit.web.cli import main as streamlit

    if browser:
        threading.Thread(target=_open_when_up, args=(free,), daemon=True).start()
    # Flags outrank the user's own Streamlit settings and environment.
    flags = [f"--server.address={ADDRESS}", "--server.headless=true", "--browser.gatherUsageStats=false"]
    streamlit(["run", str(APP_FOLDER / "app.py"), f"--server.port={free}", *flags], prog_name="streamlit")


def _is_free(port: int) -> bool:
    try:
        socket.create_server((ADDRESS, port)).close()
    except OSError:
        return False
    return True


def _open_when_up(port: int) -> None:
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        try:
            socket.create_connection((ADDRESS, port), timeout=1).close()
        except OSError:
            time.sleep(0.1)
        else:
            webbrowser.open(f"http://{ADDRESS}:{port}")
            return
