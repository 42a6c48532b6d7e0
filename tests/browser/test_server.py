import base64
import re
from http.client import HTTPConnection

from playwright.sync_api import expect

from mapro_core.data.splits import split
from mapro_core.runs.samples import sample
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.runs.workspace import Workspace
from tests.browser.driving import ROOT, enter, press, settle
from tests.model_server import HANG, ModelServer


def handshake(app, host):
    connection = HTTPConnection("127.0.0.1", app.port, timeout=10)
    headers = {"Host": host, "Origin": f"http://{host}", "Connection": "Upgrade", "Upgrade": "websocket"}
    headers |= {"Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": base64.b64encode(bytes(16)).decode()}
    connection.request("GET", "/_stcore/stream", headers=headers)
    status = connection.getresponse().status
    connection.close()
    return status


def test_started_from_another_folder_the_app_keeps_to_loopback(app):
    assert re.findall(r"URL: (\S+)", app.log.read_text(encoding="utf-8")) == [app.url().rstrip("/")]
    assert handshake(app, f"localhost:{app.port}") == 101
    assert handshake(app, f"rebound.invalid:{app.port}") == 403


def test_a_deep_link_on_a_cold_server_opens_its_run_and_drives_it(fresh_app, page):
    found, workspace = sample("review-verdict"), Workspace()
    with ModelServer(lambda call: HANG) as server:
        setup = Setup(found.source, "label", Models(Model("openai:test-model", server.base_url())))
        run = workspace.create(setup, split(found.rows), "Linked")
        workspace.create(setup, split(found.rows), "Newer")
        page.goto(fresh_app.url("run", run=run.id))
        expect(page.get_by_role("combobox", name="Run")).to_have_value(f"Linked · {run.id}")
        expect(page.get_by_test_id("stTopNavLink")).to_have_count(len(list(ROOT.glob("pages/[a-z]*.py"))))
        expect(page.get_by_text("Simulated")).to_have_count(0)

        press(page, "Auto")
        expect(page.get_by_role("cell", name="agent")).to_be_visible()
        assert run.working
        press(page, "Pause")
        expect(page.get_by_text("Round 0 · Paused")).to_be_visible()

    press(page, "Raise budget")
    enter(page, "Cap in calls", "2500")
    press(page, "Set the caps")
    expect(page.get_by_text("of 2,500 calls")).to_be_visible()
    settle(page)
    enter(page, "Cap in dollars", "3")
    press(page, "Set the caps")
    expect(page.get_by_role("alert")).to_contain_text("price")
    expect(page.get_by_text("of 2,500 calls")).to_be_visible()
