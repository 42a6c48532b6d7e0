import pytest
from playwright.sync_api import expect

from mapro_core.models.calls import ToolCall
from mapro_core.pipeline.formats.files.zip_file import zipped
from mapro_core.pipeline.formats.read import parse_pipeline, read_pipeline
from mapro_core.runs.setting_up.pipeline_draft import Drafts
from tests.browser.driving import AppServer, double_click, download, press, settle, slow_click, type_into
from tests.model_server import Answer, ModelServer

MARKUP = "<img src=http://x.test/a onerror=alert(1)> ![b](http://x.test/b) $c$"


@pytest.fixture(scope="module")
def app(browser, tmp_path_factory):
    """A server apart: the model that Try one row is given would be that of other tests' next run."""
    server = AppServer(tmp_path_factory.mktemp("pipeline") / "home").start()
    yield server
    server.stop()


@pytest.fixture
def blank(app, page):
    """The Pipeline page with an empty canvas, left empty for the tests that follow."""
    page.goto(app.url("pipeline"))
    page.get_by_text("0 agents").wait_for()
    yield page
    page.reload()
    page.get_by_role("button", name="Open").first.click()
    page.get_by_role("button", name="Start from nothing").click()
    page.get_by_text("0 agents").wait_for()


def saved(page, app):
    expect(page.locator(".canvas")).to_have_attribute("aria-busy", "false")
    settle(page)
    return Drafts(app.home).current


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def agent(page, name, part=".box"):
    found = page.locator(f'.agent[data-name="{name}"] {part}')
    found.wait_for()
    expect(page.locator(".canvas")).to_have_attribute("aria-busy", "false")
    return centre(found)


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def enter(page, label, text):
    field = textbox(page, label)
    field.fill(text)
    field.blur()
    settle(page)


def textbox(page, label):
    return page.get_by_role("textbox", name=label, exact=True)


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).first.click()
    settle(page)


def use_server(page, server):
    choose(page, "Provider", "OpenAI")
    enter(page, "Model name", "tiny")
    press(page, "Address, key and price")
    enter(page, "Base URL", server.base_url())
    enter(page, "Key", "typed-key")
    press(page, "Address, key and price")


def test_a_diamond_drawn_by_mouse_runs_and_survives_a_reload(app, blank):
    page = blank
    page.mouse.dblclick(170, 390)
    drag(page, agent(page, "agent_1", ".port"), (450, 280))
    agent(page, "agent_2")
    drag(page, agent(page, "agent_1", ".port"), (450, 500))
    agent(page, "agent_3")
    page.mouse.dblclick(730, 390)
    end = agent(page, "agent_4")
    ports = [agent(page, name, ".port") for name in ("agent_2", "agent_3")]
    for port in ports:  # With no wait between them: neither may be lost.
        drag(page, port, end)
    page.mouse.dblclick(*agent(page, "agent_4"))
    page.keyboard.type("closer\n")
    prompts = {"closer": "Join.", "agent_1": "Split.", "agent_2": "Left.", "agent_3": "Right."}
    for name, prompt in prompts.items():
        page.mouse.click(*agent(page, name))
        expect(textbox(page, "Name")).to_have_value(name)
        enter(page, "Prompt", prompt)
    page.reload()
    expect(page.locator(".count")).to_have_text("4 agents, 4 hand-offs")
    assert saved(page, app).pipeline.prompts == prompts

    with ModelServer(lambda call: f"{call.system} {MARKUP}") as server:
        page.get_by_role("button", name="Try one row").click()
        enter(page, "input", "A row.")
        expect(page.get_by_role("dialog")).to_contain_text("[the reply of agent_3]")
        use_server(page, server)
        page.get_by_role("button", name="Run it: 4 calls").click()
        expect(page.get_by_text("Output of closer")).to_have_text(f"Output of closer: Join. {MARKUP}")
    assert server.calls[-1].user == f"A row.\n\nagent_2:\nLeft. {MARKUP}\n\nagent_3:\nRight. {MARKUP}"
    assert server.calls[-1].user in page.get_by_role("dialog").text_content()


def test_an_upload_is_edited_undone_and_downloaded_with_markup_staying_text(app, blank, tmp_path):
    page = blank
    path = tmp_path / "loop.dot"
    path.write_text(f'digraph "{MARKUP}" {{ node [prompt="{MARKUP}"] a -> b -> a; b -> "{MARKUP}" }}', encoding="utf-8")
    page.get_by_role("tab", name="Upload").click()
    page.locator("input[type=file][multiple]").set_input_files(path)
    page.get_by_role("button", name="Open the file").click()
    expect(page.locator(".edge.loop .label")).to_have_text("×2")  # noqa: RUF001
    expect(page.locator(".agent title").last).to_contain_text(MARKUP)
    start = saved(page, app)

    page.mouse.click(*centre(page.locator(".edge.loop .label")))
    page.keyboard.press("Delete")
    expect(page.locator(".count")).to_have_text("3 agents, 2 hand-offs")
    x, y = agent(page, "b")
    drag(page, (x, y), (x, y + 120))
    assert saved(page, app).places["b"][1] > start.places["b"][1] + 50
    page.keyboard.press("Delete")
    expect(page.locator(".count")).to_have_text("2 agents, 0 hand-offs")
    for _ in range(3):
        page.keyboard.press("Control+z")
    assert saved(page, app) == start

    expect(textbox(page, "Name")).to_have_value(page.get_by_role("combobox", name="Agent").input_value())
    choose(page, "Agent", "a")
    expect(textbox(page, "Name")).to_have_value("a")
    enter(page, "Name", "b")
    expect(page.get_by_role("alert")).to_contain_text("'b' is used 2 times")
    enter(page, "Name", "first")
    enter(page, "Prompt", "Read it. Be brief.")
    choose(page, "Protected text", "Be brief.")
    page.keyboard.press("Escape")
    expect(textbox(page, "Prompt")).to_have_value("Read it. <keep>Be brief.</keep>")
    page.get_by_text("Locked: never").click()
    expect(page.locator(".badge").first).to_have_text("locked")
    page.get_by_role("tab", name="Pipeline").click()
    enter(page, "Goal", f"Sort it. {MARKUP}")
    page.get_by_role("button", name="Add").press("Enter")
    expect(page.locator(".count")).to_have_text("4 agents, 3 hand-offs")
    page.get_by_role("button", name="Download").click()
    with page.expect_download() as started:
        page.get_by_role("button", name="Pipeline file").click()
    started.value.save_as(tmp_path / "back.yaml")
    back = read_pipeline(tmp_path / "back.yaml").pipeline
    assert back == saved(page, app).pipeline
    assert back.goal == f"Sort it. {MARKUP}"
    assert back.edges == (("first", "b"), ("b", "first"), ("b", MARKUP))


def test_pasted_text_is_refused_with_its_line_or_opened_and_the_form_wires_it(app, blank):
    page = blank
    page.get_by_role("tab", name="Paste").click()
    for text in ("graph TD\na -> b", "graph TD\na --> b"):
        page.get_by_role("textbox").fill(text)
        page.get_by_role("button", name="Open the text").click()
        page.get_by_text("no prompt, and pass" if "-->" in text else "Line 2 cannot be read").wait_for()
    page.get_by_role("button", name="Add").press("Enter")
    expect(textbox(page, "Name")).to_have_value("agent_1")
    page.get_by_role("tab", name="Hand-offs").click()
    page.get_by_role("combobox", name="Takes hand-offs from").press_sequentially("b")
    page.get_by_role("option", name="b", exact=True).wait_for()
    page.keyboard.press("Enter")
    expect(page.locator(".count")).to_have_text("3 agents, 2 hand-offs")
    pipeline = saved(page, app).pipeline
    assert (pipeline.edges, pipeline.output) == ((("a", "b"), ("b", "agent_1")), "agent_1")


def give(page, files):
    page.get_by_role("tab", name="Upload").click()
    given = [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in files.items()]
    page.locator("input[type=file][multiple]").set_input_files(given)


def test_typing_survives_a_new_name_a_refusal_another_tab_and_a_reload(app, blank):
    page = blank
    give(page, {"p.yaml": "agents: {a: Café., b: Second., c: Third.}\noutput: c".encode("cp1252")})
    expect(page.get_by_role("alert")).to_contain_text("“Encoding”")
    enter(page, "Encoding", "windows-1252")
    press(page, "Open the file")
    expect(textbox(page, "Prompt")).to_have_value("Café.")

    type_into(page, "Name", "first")
    page.keyboard.press("Tab")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("Typed while the name is saved. <keep>Open", delay=15)
    slow_click(page, "Optimize")
    expect(page.get_by_role("alert")).to_contain_text("Not saved: the prompt of first. The <keep> tags")
    for name in ("b", "first"):
        page.mouse.click(*agent(page, name))
        expect(textbox(page, "Name")).to_have_value(name)
    expect(textbox(page, "Prompt")).to_have_value("Typed while the name is saved. <keep>Open")
    expect(page.get_by_role("button", name="Optimize")).to_be_disabled()

    type_into(page, "Prompt", "Not sent yet.")
    page.reload()
    expect(textbox(page, "Prompt")).to_have_value("Not sent yet.")
    textbox(page, "Prompt").blur()
    expect(page.get_by_role("alert")).to_have_count(0)

    other = page.context.new_page()
    other.goto(app.url("pipeline"))
    expect(textbox(other, "Prompt")).to_have_value("Not sent yet.")
    enter(page, "Prompt", "Newer.")
    enter(other, "Prompt", "From the old tab.")
    expect(other.get_by_role("alert")).to_contain_text("changed in another tab")
    assert saved(other, app).pipeline.prompts["first"] == "Newer."
    press(other, "Save it anyway")
    expect(other.get_by_role("alert")).to_have_count(0)

    other.mouse.click(*agent(other, "b"))
    expect(textbox(other, "Name")).to_have_value("b")
    double_click(other, "Remove")
    expect(other.locator(".count")).to_have_text("2 agents, 0 hand-offs")
    assert saved(other, app).pipeline.prompts == {"first": "From the old tab.", "c": "Third."}


def test_a_zip_gets_conditions_a_tool_and_effort_and_comes_back_with_its_prompt_file(app, blank, tmp_path):
    page = blank
    text = "agents: {router: {prompt_file: p/r.md}, bill: B., rest: R.}\nedges: [[router, bill], [router, rest]]\n"
    give(page, {"desk.zip": zipped({"desk/desk.yaml": text + "output: rest", "desk/p/r.md": "Route.\n"})})
    press(page, "Open the file")
    agent(page, "bill")
    page.mouse.dblclick(*centre(page.locator(".edge .line").first))
    page.keyboard.type("billing, refund\n")
    expect(page.locator(".edge .label").first).to_have_text("billing, refund")
    page.get_by_role("tab", name="Hand-offs").click()
    enter(page, "Hands off to rest when", "Otherwise")
    page.get_by_role("tab", name="Tools").click()
    page.get_by_role("combobox", name="Tools that it may call").press_sequentially("lookup")
    page.get_by_role("option", name="lookup").click()
    page.keyboard.press("Escape")
    enter(page, "Description", "Finds an invoice.")
    page.get_by_role("tab", name="Settings").click()
    choose(page, "Thinking effort", "low")
    page.get_by_text("More prompts for the starting pool").click()
    enter(page, "New candidate", "Send it on.")
    expect(textbox(page, "Candidate 1")).to_be_visible()
    press(page, "Download")
    back = parse_pipeline({"back.zip": download(page, "Pipeline file, as a zip").read_bytes()})
    router = back.pipeline.agent("router")
    assert [route.text for route in back.pipeline.routes] == ["billing", "refund", "otherwise"]
    assert (router.effort, router.tools, router.candidates) == ("low", ("lookup",), ("Send it on.",))
    assert (back.files["p/r.md"], back.pipeline.tool("lookup").description) == ("Route.\n", "Finds an invoice.")
    assert back.pipeline.output == ""

    def model(call):
        if call.system.startswith("Route") and len(call.messages) == 1:
            return Answer("", tool_calls=(ToolCall("1", "lookup", "{}"),))
        return "<think>A bill.</think>refund" if call.system.startswith("Route") else "The answer is **paid**."

    (tmp_path / "tools.py").write_text("def lookup():\n    return 'Invoice 7.'\n", encoding="utf-8")
    page.keyboard.press("Escape")
    with ModelServer(model) as server:
        press(page, "Try one row")
        for field, text in {"input": "My bill?", "Tools file": str(tmp_path / "tools.py")}.items():
            enter(page, field, text)
        use_server(page, server)
        type_into(page, "Right answer", "paid")
        slow_click(page, "Run it")
        shown = page.locator(".rollout")
        for part in ("router → bill", "Invoice 7.", "A bill.", "Answer read: paid"):
            expect(shown).to_contain_text(part)

        page.get_by_role("dialog").get_by_role("button", name="Close").click()
        page.get_by_role("tab", name="Prompt").click()
        type_into(page, "Prompt", "Route it again.")
        slow_click(page, "Try one row")
        expect(textbox(page, "input")).to_have_value("My bill?")
        press(page, "Run it")
        expect(shown).to_contain_text("Route it again.")
    assert {call.key for call in server.calls} == {"typed-key"}


def test_a_crew_keeps_its_downloads_when_a_task_is_locked(blank):
    page = blank
    give(page, {"tasks.yaml": b"note: {description: 'Read {text}.', agent: me}", "agents.yaml": b"me: {role: Reader}"})
    press(page, "Open the file")
    page.get_by_text("Locked: never").click()
    expect(page.locator(".badge")).to_have_text("output, locked")
    press(page, "Download")
    assert download(page, "For CrewAI: agents.yaml").read_bytes() == b"me: {role: Reader}"
