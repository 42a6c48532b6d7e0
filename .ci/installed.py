"""Run with an installed copy, outside the checkout: it must optimize a sample and serve the app."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

import mapro_core

assert Path(mapro_core.__file__).is_relative_to(sys.prefix), "this is the checkout, not an installed copy"
command, sample = Path(sys.executable).with_name("mapro"), mapro_core.sample("review-verdict")
options = ["--data", sample.rows_path, "--metric", "label", "--model", "practice", "--max-calls", "600", "--json"]
result = json.loads(
    subprocess.check_output([command, "optimize", sample.pipeline_path, *options], stderr=subprocess.DEVNULL)
)
assert result["test"]["after"] > result["test"]["before"], result

with socket.socket() as free:
    free.bind(("127.0.0.1", 0))
    port = free.getsockname()[1]
with subprocess.Popen([command, "--port", str(port), "--no-browser"], stdout=subprocess.DEVNULL) as app:
    try:
        for _ in range(300):
            try:
                assert b"<html" in build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/").read()
                break
            except URLError:
                time.sleep(0.1)
        else:
            sys.exit("The installed app did not start.")
    finally:
        app.terminate()
print("The installed copy ran a sample and served the app.")
