"""Runs that end, or pause, with nothing to show."""

from playwright.sync_api import expect

from mapro_core.data.splits import split
from mapro_core.models.prices import Price
from mapro_core.runs.samples import sample
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.runs.workspace import Workspace
from mapro_core.search.task import Options
from tests.browser.driving import enter, press
from tests.model_server import MODEL, ModelServer

CHAIN = sample("review-verdict")


def test_a_run_whose_starting_prompts_stand_says_so_and_has_no_rewards(app, page):
    setup = Setup(CHAIN.source, "label", Models(Model("practice")), Options(mutations=False), knowledge=False)
    run = Workspace().create(setup, split(CHAIN.rows))
    run.work()
    page.goto(app.url("run", run=run.id))
    expect(page.get_by_text("The judge has not been asked")).to_be_visible()
    expected = {
        "Run": "nothing beat the starting prompts",
        "Rewards": "it has no rewards",
        "Review": "The run has finished",
        "Results": "nothing beat the starting prompts",
    }
    for name, words in expected.items():
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.get_by_text(words)).to_be_visible()


def test_a_cap_too_small_for_a_search_pauses_with_the_remedy_and_raising_it_goes_on(app, page):
    with ModelServer(lambda call: "positive " * 200) as server:
        models = Models(Model(f"openai:{MODEL}", server.base_url(), price=Price(1, 5)))
        setup = Setup(CHAIN.source, "label", models, Options(rounds=1), max_cost=0.15, knowledge=False)
        run = Workspace().create(setup, split(CHAIN.rows[:24]), review="none")
        run.work()
        page.goto(app.url("run", run=run.id))
        expect(page.get_by_text("Round 0 · Budget spent")).to_be_visible()
        expect(page.get_by_role("alert")).to_contain_text("Raise the cap to $")
        press(page, "Raise budget")
        enter(page, "Cap in dollars", "20")
        press(page, "Set the caps and go on")
        expect(page.get_by_text("Round 1 · Finished")).to_be_visible()
