import json
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from mapro_core.data.splits import split
from mapro_core.pipeline.formats.read import parse_pipeline
from mapro_core.runs.samples import sample
from mapro_core.runs.setting_up.pipeline_draft import Draft, Drafts
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.runs.workspace import Workspace
from mapro_core.search.reward_tables import as_arrays
from mapro_core.search.steering.decisions import Decision
from mapro_core.search.task import Options
from tests.browser.driving import download, press, settle, slow_click, type_into, wait_until_drawn
from tests.model_server import MODEL, ModelServer

CHAIN = sample("review-verdict")
MARKUP = "<img src=x onerror=alert(1)>"
FITS_ITS_PANE = "box => box.getBoundingClientRect().width <= box.closest('.pane').clientWidth"


def step(page, key, position):
    page.keyboard.press(key)
    expect(page.locator(".position")).to_have_text(position)


def numbers(page, selector):
    return [float(text) for text in page.locator(selector).all_text_contents()]


def about(values):
    return pytest.approx(np.ravel(values), rel=0.006, abs=0)


def open_lesson(app, page, lesson):
    page.goto(app.url("learn", lesson=lesson))
    expect(page.locator(".position")).to_contain_text("1 /")
    settle(page)


def test_a_round_steps_both_ways_with_the_numbers_of_its_stored_rewards(app, page):
    setup = Setup(CHAIN.source, "label", Models(Model("practice")), knowledge=False)
    run = Workspace().create(setup, split(CHAIN.rows))
    while not run.history.selection:
        run.decide(*(Decision("accept", i) for i in run.waiting))
        run.work("step")
    selection = run.history.selection
    nodes, edges = as_arrays(run.pipeline, selection.combined)
    first, second, third = run.pipeline.names
    leaf = edges[second, third] * nodes[third]
    middle = edges[first, second] * nodes[second] * leaf.max(axis=1)
    belief = nodes[first] * middle.max(axis=1)
    expected = {2: (leaf, 1), 3: (middle, 0), 4: (belief, None), 5: (middle, 0), 6: (leaf, 1)}

    def check(position):
        table, edge = expected[position]
        assert numbers(page, ".product td:not(.sent)") == about(table)
        assert numbers(page, ".product td.winner") == about(table.max(axis=-1))
        if position < 4:
            assert numbers(page, ".product td.sent") == about(table.max(axis=1))
        assert page.locator(".edge.lit").evaluate_all("all => all.map(e => e.id)") == [f"edge-{edge}"] * (position != 4)
        choices = [f"#{i}" for i in selection.chosen[: max(0, position - 3)]]
        assert page.locator(".node .choice").all_text_contents() == choices

    page.goto(app.url("messages", run=run.id))
    expect(page.locator(".position")).to_have_text("1 / 7")
    for position in expected:
        step(page, "ArrowRight", f"{position} / 7")
        check(position)
    press(page, "Forward")
    expect(page.locator(".ranking")).to_contain_text("Brute force agrees")
    assert numbers(page, ".ranking .current .score") == about(belief.max())
    for position in reversed(expected):
        press(page, "Back")
        check(position)

    page.locator(".product tbody tr").last.click()
    assert numbers(page, ".answer") == about(leaf[-1].max())
    page.locator(".scrub").fill("3")
    check(4)
    press(page, "Play")
    wait_until_drawn(page, text="6 / 7")  # It soon plays on, so a locator might look too late.

    other = next(i for i in selection.pools[first] if i != selection.chosen[0])
    run.decide(Decision("pin", other))
    page.reload()
    expect(page.locator(".position")).to_have_text("1 / 7")
    settle(page)
    step(page, "End", "7 / 7")
    assert run.choice().chosen[0] == other
    expect(page.locator(".node .choice")).to_have_text([f"#{i}" for i in run.choice().chosen])
    page.get_by_text("With your decisions").click()
    expect(page.get_by_text("Your decisions are left out here")).to_be_visible()
    expect(page.locator(".node .choice")).to_have_text([f"#{i}" for i in selection.chosen])


def test_a_learner_edits_a_reward_predicts_each_step_and_is_told_the_slip(app, page):
    open_lesson(app, page, "chain")
    step(page, "ArrowRight", "2 / 7")
    assert numbers(page, ".product td.sent") == [0.72, 0.45]
    cell = page.get_by_label("Hand-off critic → editor: strict, chatty")
    cell.fill("7")
    cell.press("Enter")
    assert cell.evaluate("input => input.validationMessage") == "Type a number from 0 to 1."
    cell.fill("1")
    page.keyboard.press("Tab")
    page.keyboard.type("0,")  # The first edit comes back while the second is half typed.
    expect(page.locator(".product td").nth(1)).to_have_text("0.5")
    page.keyboard.type("6\n")
    expect(page.locator(".product td.sent")).to_have_text(["0.72", "0.54"])
    press(page, "Reset tables")
    expect(page.locator(".product td.sent")).to_have_text(["0.72", "0.45"])

    press(page, "Predict first")
    step(page, "ArrowRight", "3 / 7")
    expect(page.locator(".step")).not_to_contain_text("0.189")
    page.get_by_label("Your answer for full").fill("0.52")
    for guess, slip in (("0.362", "the sum"), ("0.173", "another's is larger"), ("0.42", "Message from editor")):
        page.get_by_label("Your answer for brief").fill(guess)
        press(page, "Check")
        expect(page.locator(".feedback")).to_contain_text(slip)
    page.get_by_label("Your answer for brief").fill("0.189")
    page.keyboard.press("Enter")
    expect(page.locator(".feedback")).to_have_text("✓ Right.")
    expect(page.locator(".option.winner")).to_contain_text("0.6 × 0.7 × 0.45 = 0.189")  # noqa: RUF001
    step(page, "ArrowRight", "4 / 7")
    expect(page.locator(".node .choice")).to_have_count(0)
    press(page, "Show me")
    expect(page.locator(".node .choice")).to_have_text("full")
    step(page, "ArrowRight", "5 / 7")
    press(page, "kind")
    expect(page.locator(".feedback")).to_contain_text("Not “kind”")
    press(page, "strict")
    expect(page.locator(".feedback")).to_have_text("✓ Right.")

    page.get_by_text("5. The work").click()
    expect(page.get_by_text("Brute force scores 6,561 sets. Message passing fills 66 cells")).to_be_visible()
    page.get_by_text("Steps", exact=True).click()
    expect(page.locator(".position")).to_have_text("1 / 17")
    step(page, "ArrowRight", "2 / 17")


def test_the_sheet_and_its_key_come_from_one_click_with_the_numbers_just_typed(app, page):
    def exported(held):
        with page.expect_download() as started:
            slow_click(page, "Download the exercises", held)
        with zipfile.ZipFile(started.value.path()) as archive:
            return {name: archive.read(name).decode() for name in archive.namelist()}

    open_lesson(app, page, "diamond")
    press(page, "Export")
    type_into(page, "Seed", "42")
    files = exported(held=100)
    assert list(files) == ["diamond-exercises-42.html", "diamond-key-42.html"]
    sheet, key = files.values()
    assert "16 sets" in key and "16 sets" not in sheet
    type_into(page, "Exercises", "5")
    assert [text.count("<section>") for text in exported(held=10).values()] == [5, 5]
    page.keyboard.press("Escape")
    settle(page)
    press(page, "Export")
    expect(page.get_by_label("Seed", exact=True)).to_have_value("42")


def test_the_click_that_ends_an_edit_counts(app, page):
    open_lesson(app, page, "chain")
    type_into(page, "Rewards of editor: terse", "0.1")
    slow_click(page, "Forward", held=400)
    expect(page.locator(".position")).to_have_text("2 / 7")
    expect(page.locator(".product td.sent")).to_have_text(["0.25", "0.45"])
    type_into(page, "Rewards of editor: chatty", "1")
    slow_click(page, "Export")
    expect(page.get_by_role("button", name="Download the lesson")).to_be_visible()
    expect(page.locator(".product td.sent")).to_have_text(["0.5", "0.9"])
    page.keyboard.press("Escape")
    settle(page)
    type_into(page, "Rewards of editor: chatty", "0.8")
    slow_click(page, "Play")
    wait_until_drawn(page, text="4 / 7")


def test_your_graph_fits_with_long_names_and_outlasts_another_lesson(fresh_app, page):
    first, *middle, last = (
        "customer_intent_classifier",
        "billing_dispute_specialist",
        "TechnicalSupportAgent",
        "checker",
    )
    edges = [edge for name in middle for edge in ([first, name], [name, last])]
    source = parse_pipeline(
        {"p.json": json.dumps({"agents": dict.fromkeys([first, *middle, last], "Go."), "edges": edges})}
    )
    Drafts(fresh_app.home).change(lambda _: Draft.opened(source))
    page.set_viewport_size({"width": 1280, "height": 800})
    open_lesson(fresh_app, page, "own")
    type_into(page, "Candidates each", "6")
    slow_click(page, "Forward")
    expect(page.locator(".product thead .candidate")).to_have_count(6)
    type_into(page, "Rewards of checker: F", "0.123\n")
    expect(page.locator("input.edited")).to_have_count(1)
    for title in ("1. A chain", "6. Your graph"):
        page.get_by_text(title).click()
        settle(page)
    expect(page.locator("input.edited")).to_have_value("0.123")
    for position in range(2, 10):
        step(page, "ArrowRight", f"{position} / 9")
        assert page.locator(".viewer .scroll").evaluate_all("all => all.every(e => e.scrollWidth <= e.clientWidth + 1)")
        assert page.locator(".node.lit").evaluate_all(f"all => all.every({FITS_ITS_PANE})")
    lines = page.locator("#clique-1 text").all_text_contents()
    assert lines == ["customer_intent_", "classifier,", "billing_dispute_", "specialist,", "TechnicalSupportAgent"]


def test_an_exported_lesson_works_offline(app, page, tmp_path):
    open_lesson(app, page, "diamond")
    press(page, "Export")
    lesson = download(page, "Download the lesson")
    offline = page.context.new_page()
    requests = []
    offline.on("request", lambda request: requests.append(request.url))
    address = lesson.replace(tmp_path / "lesson.html").as_uri()
    offline.goto(address)
    step(offline, "PageDown", "2 / 9")
    assert numbers(offline, ".product td.sent") == [0.648, 0.216, 0.144, 0.504]
    expect(offline.locator("#separator-3.lit")).to_contain_text("pro, con")
    expect(offline.locator("#edge-4 path")).to_have_attribute("stroke-dasharray", "5,2")
    before = offline.locator(".phase").bounding_box()["height"]
    press(offline, "Large type")
    assert offline.locator(".phase").bounding_box()["height"] > 1.2 * before
    assert requests == [address]


def test_markup_in_names_and_prompts_stays_text(fresh_app, page, tmp_path):
    closer = "</script><b>![](//x.test/y)"
    agents = {MARKUP: {"prompt": "Read.", "candidates": [f'">{MARKUP}']}, closer: "Think.", "last": "Answer."}
    source = parse_pipeline({"p.json": json.dumps({"agents": agents, "edges": [[MARKUP, "last"], [closer, "last"]]})})
    Drafts(fresh_app.home).change(lambda _: Draft.opened(source))
    page.goto(fresh_app.url("messages"))
    expect(page.get_by_text("There are no runs yet")).to_be_visible()
    with ModelServer(lambda call: MARKUP) as server:
        models = Models(Model(f"openai:{MODEL}", server.base_url()))
        setup = Setup(source, "label", models, Options(method="paper", rounds=1, mutations=False), 300, knowledge=False)
        Workspace().create(setup, split(CHAIN.rows[:24]), review="none").work()

    def walk():
        expect(page.locator(".overview").first).to_contain_text(f"Rewards of {MARKUP}")
        expect(page.locator("#agent-1")).to_contain_text("</script><b>")
        for position in range(2, 8):
            step(page, "ArrowRight", f"{position} / 7")
            expect(page.locator(".viewer :is(img, script, a)")).to_have_count(0)
        expect(page.locator(".ranking thead")).to_contain_text(closer)

    page.reload()
    expect(page.locator(".own th").nth(1)).to_have_attribute("title", f'">{MARKUP}')
    walk()
    open_lesson(fresh_app, page, "own")
    walk()
    press(page, "Export")
    page.goto(download(page, "Download the lesson").replace(tmp_path / "lesson.html").as_uri())
    walk()
