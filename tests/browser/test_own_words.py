"""What a person writes is not lost, whether or not it works."""

from playwright.sync_api import expect

from mapro_core.runs.decisions import stated_rule
from tests.browser.driving import slow_click
from tests.browser.test_review import practice_run, press


def test_a_written_prompt_outlives_a_reload_and_a_rule_that_fixes_nothing_can_be_kept(app, page):
    run, rule = practice_run(), "Never use the word masterpiece."
    page.goto(app.url("rewards", run=run.id))
    press(page, "Write from this")
    page.keyboard.type(" Take care.", delay=5)
    typed = page.get_by_label("The whole prompt").input_value()
    slow_click(page, "Try it")
    expect(page.get_by_text("Not applied yet")).to_be_visible()
    page.reload()
    press(page, "Write from this")
    expect(page.get_by_label("The whole prompt")).to_have_value(typed)

    run.try_now(stated_rule(run.history, "reader", rule), wait=True)
    page.goto(app.url("review", run=run.id))
    card = page.locator("article[data-card]", has_text=rule)
    expect(card).to_contain_text("Tried and dropped")
    press(card, "Keep it anyway")
    expect(page.get_by_role("button", name="Show 1 mutation: adopted")).to_be_visible()
    assert rule in run.prompts["reader"]
