import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.driving import ROOT, AppServer, double_click, settle, slow_click, type_into


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    script = Path(__file__).with_name("input_order_app.py")
    settings = ("--server.headless=true", "--server.address=127.0.0.1", "--browser.gatherUsageStats=false")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(ROOT))
        command = (sys.executable, "-m", "streamlit", "run", script, *settings, "--server.port")
        started = AppServer(tmp_path_factory.mktemp("order") / "home", command).start()
    yield started
    started.stop()


@pytest.fixture
def form(browser, server, page):
    page.goto(server.url())
    expect(page.get_by_text("Acts: []")).to_be_visible()
    settle(page)
    return page


def acts(page):
    settle(page)
    return page.get_by_text("Acts:")


def test_a_click_right_after_typing_acts_once_on_what_was_typed_unless_that_is_refused(form):
    type_into(form, "Name", "Ada")
    slow_click(form, "Save")  # It is disabled, it moves, and its callback holds the old text.
    expect(acts(form)).to_have_text("Acts: ['Ada/']")
    type_into(form, "Note", "hi")
    double_click(form, "Save")
    expect(acts(form)).to_have_text("Acts: ['Ada/', 'Ada/hi']")
    type_into(form, "Name", "Ada!")
    slow_click(form, "Save")
    expect(form.get_by_role("alert")).to_have_text("No shouting.")
    settle(form)
    double_click(form, "Count", gap=300)
    expect(acts(form)).to_have_text("Acts: ['Ada/', 'Ada/hi', 'counted']")


def test_typing_survives_a_field_that_is_replaced_and_a_reload_but_a_secret_is_not_kept(form):
    type_into(form, "Name", "Ada")
    form.keyboard.press("Tab")
    form.keyboard.type("typed while the field is replaced", delay=25)
    slow_click(form, "Save")
    expect(acts(form)).to_have_text("Acts: ['Ada/typed while the field is replaced']")
    form.reload()
    type_into(form, "Name", "unsent")
    form.reload()
    expect(form.get_by_label("Name")).to_have_value("unsent")
    type_into(form, "Secret", "hush")
    assert "hush" not in form.evaluate("JSON.stringify(sessionStorage)")


def test_a_click_does_not_act_on_the_old_number_when_the_typed_one_is_out_of_range(form):
    type_into(form, "Cap", "0")
    for _ in range(2):
        slow_click(form, "Count")
        expect(acts(form)).to_have_text("Acts: []")
        expect(form.get_by_label("Cap", exact=True)).to_be_focused()
    type_into(form, "Cap", "7")
    slow_click(form, "Count")
    expect(acts(form)).to_have_text("Acts: ['counted']")


def test_typing_survives_a_replaced_field_in_a_slow_browser_too(form):
    form.context.new_cdp_session(form).send("Emulation.setCPUThrottlingRate", {"rate": 3})
    for name in ("Ada", "Bo", "Cy"):
        type_into(form, "Name", name)
        form.keyboard.press("Tab")
        form.keyboard.press("ControlOrMeta+a")
        form.keyboard.type(f"typed for {name} while it is replaced", delay=10)
        settle(form)
        expect(form.get_by_label("Note")).to_have_value(f"typed for {name} while it is replaced")
