import json
import re
from dataclasses import replace

from playwright.sync_api import expect

from mapro_core.data.splits import split
from mapro_core.pipeline.formats.read import parse_pipeline
from mapro_core.runs.samples import sample
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.runs.workspace import Workspace
from mapro_core.search.steering.decisions import Decision
from mapro_core.search.task import Options
from tests.browser.driving import double_click, settle, slow_click, type_into
from tests.model_server import MODEL, ModelServer

CHAIN = sample("review-verdict")
MARKUP = '<img src="http://localhost:9/x" onerror="alert(1)"> ![](http://localhost:9/y) </textarea> __a__ $x$'


def practice_run(review="adopted", **options):
    """A run that waits for its first review."""
    setup = Setup(CHAIN.source, "label", Models(Model("practice")), Options(**options), knowledge=False)
    run = Workspace().create(setup, split(CHAIN.rows), review=review)
    run.work()
    return run


def accept_all(run):
    """The run then goes on to its next selection."""
    run.decide(*(Decision("accept", i) for i in run.waiting))
    run.work("step")
    while run.history.steps[-1].stage != "select":
        run.work("step")


def card(page, number):
    return page.locator(f'article[data-card="{number}"]')


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def close_dialog(page):
    page.get_by_role("dialog").get_by_label("Close", exact=True).click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    settle(page)


def verdicts(run):
    return {i: (decision.kind, decision.text) for i, decision in run.steering.verdicts.items()}


def cell(page, *candidates):
    return page.locator(f'.cell[data-about="{" ".join(map(str, candidates))}"]')


def test_cards_are_accepted_edited_vetoed_and_undone_and_the_run_goes_on(app, page):
    run = practice_run("all", method="paper")
    first, second, third, fourth, *rest = run.waiting
    page.goto(app.url("review", run=run.id))
    press(card(page, first), "Accept")
    press(card(page, second), "Edit")
    typed = run.history.prompts(run.history.start)[run.history.candidates[second].agent] + " Mind any sarcasm."
    card(page, second).get_by_label("Your version").fill(typed + " {context}")
    press(card(page, second), "Accept my version")
    expect(page.get_by_role("alert")).to_contain_text("invents the placeholder {context}")
    expect(card(page, second).get_by_label("Your version")).to_have_value(typed + " {context}")
    card(page, second).get_by_label("Your version").fill(typed)
    press(card(page, second), "Accept my version")
    expect(card(page, second).locator("ins")).to_have_text("Mind any sarcasm.")
    card(page, third).press("v")
    page.keyboard.type("Too vague, rather")
    page.keyboard.press("Enter")
    expect(card(page, third)).to_contain_text("Your reason: Too vague, rather")
    assert verdicts(run) == {first: ("accept", ""), second: ("edit", typed), third: ("veto", "Too vague, rather")}

    press(card(page, first), "Undo")
    page.get_by_role("button", name=f"Accept all {len(rest) + 2}").click()
    expect(page.get_by_text("Nothing to decide")).to_be_visible()
    page.get_by_role("button", name="Undo last").click()
    expect(card(page, fourth)).to_have_class("pending")
    expect(page.get_by_role("status")).to_contain_text("Undid the acceptance of #")
    assert set(verdicts(run)) == {second, third}

    page.get_by_role("button", name="Accept all").click()
    page.get_by_role("button", name="Run to next review").click()
    expect(page.get_by_text("in round 1").first).to_be_visible()
    tried = {i for trial in run.history.trials for i in trial.prompts}
    assert third not in tried | set(run.history.rounds[1].selection.pools[run.history.candidates[third].agent])
    assert typed in [candidate.text for candidate in run.history.candidates]


def test_a_review_survives_a_reload_and_a_restart(fresh_app, page):
    page.goto(fresh_app.url("review"))
    expect(page.get_by_text("There are no runs yet")).to_be_visible()
    run = practice_run("all", method="paper")
    first, second, *rest = run.waiting
    page.goto(fresh_app.url("review", run=run.id))
    press(card(page, first), "Accept")
    expect(card(page, first)).to_contain_text("Accepted")
    fresh_app.restart()
    page.reload()
    expect(card(page, first)).to_contain_text("Accepted")
    press(card(page, second), "Accept")
    expect(page.get_by_text(f"{len(rest)} mutations to decide")).to_be_visible()
    assert list(run.waiting) == rest


def test_of_two_tabs_that_decide_one_card_the_second_is_refused(app, page):
    run = practice_run()
    first, other = run.waiting[0], page.context.new_page()
    for tab in (page, other):
        tab.goto(app.url("review", run=run.id))
        expect(card(tab, first)).to_be_visible()
    press(card(page, first), "Veto")
    press(card(page, first), "Veto it")
    expect(card(page, first)).to_contain_text("Vetoed")
    press(card(other, first), "Accept")
    expect(other.get_by_role("alert")).to_contain_text("already decided elsewhere")
    expect(card(other, first)).to_contain_text("Vetoed")
    assert verdicts(run) == {first: ("veto", "")}


def test_a_fault_opens_its_rows_and_falls_and_its_fix_is_saved_and_rolled_back(app, page):
    run = practice_run()
    history = run.history
    fault = max(history.faults.values(), key=lambda fault: len(fault.rows))
    adopted = next(i for i in run.waiting if history.candidates[i].fault == fault.id)
    page.goto(app.url("review", run=run.id))
    listed, dialog = page.locator(".fault", has_text=fault.text), page.get_by_role("dialog")
    expect(page.locator(".fault").first).to_contain_text(f"See {len(fault.rows)} rows")
    expect(page.get_by_role("button", name="Accept all")).to_be_in_viewport()
    expect(listed.locator(".tag")).to_have_text("open")
    page.locator("g.node", has_text=fault.agent).click()
    expect(dialog.locator("article.row")).to_have_count(len(fault.rows))
    expect(dialog.locator("tr", has_text="blamed").first).to_contain_text(fault.agent)
    close_dialog(page)

    press(card(page, adopted), "Rows before and after")
    fixed = dialog.locator("article.row", has_text="✓ fixed")
    expect(fixed).to_have_count(len(history.evidence[adopted].fixed))
    expect(fixed.first.locator("tr:last-child td > p > .tag")).to_have_text(["✕ fails", "✓ passes"])
    close_dialog(page)

    accept_all(run)
    page.reload()
    expect(listed.locator(".tag")).to_contain_text("fixed")
    press(page.locator(".fold").first, "Show 1 mutation: adopted")
    expect(page.locator(".fold + article")).to_contain_text("✓ Adopted")
    press(card(page, adopted), "Save to knowledge")
    expect(card(page, adopted)).to_contain_text("Saved to knowledge")
    page.reload()
    press(page.locator(".fold").first, "Show 1 mutation: adopted")
    expect(card(page, adopted)).to_contain_text("Saved to knowledge")
    knowledge = run.workspace.knowledge
    assert knowledge.refinements_for(run.pipeline, True)
    knowledge.carry_out(knowledge.plan_undo())  # The workspace is shared with other tests.

    press(page, "Whole prompts")
    margin = page.locator(f'[data-mutation="{adopted}"]')
    for words in (fault.text, str(history.evidence[adopted]), "accepted by you"):
        expect(margin).to_contain_text(words)
    press(margin, "Roll back")
    press(margin, "Roll it back")
    expect(margin).to_have_count(0)
    press(page, "Faults")
    expect(card(page, adopted)).to_contain_text("Rolled back")
    expect(listed.locator(".tag")).to_have_text("open")
    assert all(adopted not in parts for _, parts in run.steering.applied(run.history, run.history.incumbent))


def test_typing_survives_accept_all_a_reload_and_undo_and_an_edit_is_tried_at_once(app, page):
    run = practice_run()
    edited, *others = run.waiting
    page.goto(app.url("review", run=run.id))
    field, typed = card(page, edited).get_by_label("Your version"), f"{run.history.candidates[edited].text} Thanks."
    slow_click(page, card(page, edited).get_by_role("button", name="Edit"))
    page.keyboard.type(" Thanks.", delay=5)
    double_click(page, "Accept all")
    expect(page.get_by_role("status")).to_contain_text(f"Left #{edited} undecided")
    assert set(verdicts(run)) == set(others)
    page.reload()
    expect(field).to_have_value(typed)

    steps = len(run.history.steps)
    slow_click(page, card(page, edited).get_by_role("button", name=re.compile(r"Try it now: about \d+ calls")))
    expect(card(page, edited)).to_contain_text(re.compile(r"your version #\d+\s*fixes"))
    (written,) = run.history.written.values()
    expect(card(page, edited)).to_contain_text(str(run.history.evidence[written]))
    assert run.history.candidates[written].text == typed
    assert {step.stage for step in run.history.steps[steps:]} == {"review", "try"}

    double_click(page, card(page, edited).get_by_role("button", name="Undo"))
    expect(page.get_by_role("status")).to_contain_text(f"Undid the edit of #{edited}")
    assert set(verdicts(run)) == set(others)
    press(card(page, edited), "Edit")
    expect(field).to_have_value(typed)


def test_a_persons_rule_is_tried_their_fault_is_kept_and_a_row_is_corrected_or_set_aside(app, page):
    run = practice_run()
    page.goto(app.url("review", run=run.id))
    press(page, "Add a rule")
    page.keyboard.type("Do not be fooled by irony.", delay=5)
    slow_click(page, "Try it now")
    expect(page.locator("article[data-card]", has_text="fooled by irony")).to_contain_text("fixes")
    press(page, "State a fault")
    slow_click(page, "Leave it for the next round")
    expect(page.get_by_role("alert")).to_contain_text("it is empty")
    page.get_by_label("Agent").first.select_option("critic")
    type_into(page, "What does it do wrong?", "It rambles.")
    double_click(page, "Leave it for the next round")
    expect(page.locator(".fault", has_text="It rambles.")).to_contain_text("critic")
    assert [decision.kind for decision in run.steering.decisions] == ["rule", "blame"]

    page.get_by_role("button", name=re.compile(r"See \d rows")).first.click()
    first, second = (page.get_by_role("dialog").locator("article.row").nth(place) for place in (0, 1))
    row = run.rows[first.get_attribute("data-row")]
    other = "negative" if row.target == "positive" else "positive"
    press(first, "Correct the answer")
    type_into(page, "The right answer", other)
    slow_click(page, "Use this answer")
    expect(first).to_contain_text("corrected by you")
    second.locator("summary").first.click()
    press(second, "Set the row aside")
    expect(second).to_contain_text("set aside by you")
    assert run.rows[row.id].target == other
    close_dialog(page)
    page.get_by_role("button", name="Doubtful answers").click()
    press(page.locator("article.row", has_text="corrected by you"), "Undo")
    expect(page.get_by_role("status")).to_contain_text("Undid the correction")
    assert [decision.kind for decision in run.steering.corrections.values()] == ["aside"]


def test_a_heatmap_click_shows_the_judges_reason_and_a_ban_is_previewed_then_applied(app, page):
    run = practice_run(always_judge=True)
    accept_all(run)
    turn = run.history.rounds[1]
    pools, judged = turn.selection.pools, turn.judgements["critic"]
    place = judged.pool.index(pools["critic"][-1])
    page.goto(app.url("rewards", run=run.id))
    page.get_by_text("Judged", exact=True).click()
    expect(page.get_by_text("The judge's scores")).to_be_visible()
    expect(cell(page, pools["critic"][-1])).to_contain_text(f"{judged.scores[place]:.2f}")
    cell(page, pools["critic"][-1]).click()
    detail = page.locator("article.marked")
    expect(detail).to_contain_text(f"#{pools['critic'][-1]} wrote: {judged.outputs[place]}")
    for words in (f"Judged: {judged.scores[place]:.2f}", judged.reasons[place], "Measured:", "±"):
        expect(detail).to_contain_text(words)
    cell(page, pools["reader"][0], pools["critic"][-1]).click()
    expect(detail).to_contain_text(f"Hand-off #{pools['reader'][0]} → #{pools['critic'][-1]}")

    chosen = max(turn.selection.chosen)
    cell(page, chosen).click()
    expect(detail).to_contain_text(f"#{chosen} wrote")
    press(detail, "Ban")
    expect(page.get_by_text("Not applied yet")).to_contain_text(f"{run.history.candidates[chosen].agent} #{chosen} → #")
    expect(cell(page, chosen)).to_contain_class("displaced")
    assert not run.steering.banned
    press(page, "Apply")
    expect(page.get_by_text("With your decisions")).to_be_visible()
    assert run.steering.banned == {chosen}
    press(page.locator("article", has_text=f"Ban #{chosen}"), "Undo")
    expect(page.get_by_text(f"Undid the ban of #{chosen}")).to_be_visible()
    expect(page.get_by_text("With your decisions")).to_have_count(0)
    assert not run.steering.banned


def test_markup_in_names_prompts_and_replies_stays_text(app, page):
    added = MARKUP.replace("</textarea> ", "")  # A guard stops a mutation that closes a tag it never opened.

    def reply(call):
        words = f"{MARKUP} {call.number}"
        entry = {"reason": words, "score": 0.5}
        if not call.schema:
            return MARKUP
        edits = [{"fix": 1, "find": "__a__", "put": "below", "text": added}]
        complaints = [{"agent": name, "complaint": words}]
        return json.dumps(
            {"prompts": [f"{MARKUP} Go."], "edits": edits, "complaints": complaints, "C1": entry, "C2": entry}
        )

    name = "<b onclick=alert(1)>x</b>"
    files = {"p.json": json.dumps({"agents": {name: MARKUP, "last": MARKUP}, "edges": [[name, "last"]]})}
    with ModelServer(reply) as server:
        setup = Setup(parse_pipeline(files), "label", Models(Model(f"openai:{MODEL}", server.base_url("openai"))))
        setup = replace(setup, options=replace(setup.options, method="paper", pool_size=2), knowledge=False)
        run = Workspace().create(setup, split(CHAIN.rows[:12]))
        run.work()
        run.decide(*(Decision("accept", i) for i in run.waiting))
        run.work()
    page.goto(app.url("review", run=run.id))
    expect(page.locator("article[data-card] ins").first).to_contain_text(added)
    expect(page.get_by_label("Your version").first).to_have_value(re.compile(re.escape(MARKUP)))
    expect(page.locator("h3 .agent", has_text=name)).to_be_visible()
    page.get_by_role("button", name="See 1 row").first.click()
    expect(page.get_by_role("dialog").locator("td > p").first).to_have_text(MARKUP)
    expect(page.locator("img[src*='localhost:9'], [onclick]")).to_have_count(0)
    page.goto(app.url("rewards", run=run.id))
    expect(page.locator("article.marked")).to_contain_text(f"The judge: {MARKUP}")
    expect(page.locator(".nodes b", has_text=name)).to_be_visible()
    expect(page.locator(".cell.unscored", has_text="n/a").first).to_be_visible()
    expect(page.locator("img[src*='localhost:9'], [onclick]")).to_have_count(0)


def test_an_override_is_typed_and_applied_and_leaves_a_past_round_as_it_was(app, page):
    run, errors = practice_run(), []
    accept_all(run)
    run.work()
    page.on("pageerror", errors.append)
    past = run.choice(1)
    gone = next(i for i in past.selection.pools["critic"] if i not in (*past.chosen, *run.history.pools["critic"]))
    page.goto(app.url("rewards", run=run.id, round=1, cell=gone))
    expect(cell(page, gone)).to_contain_class("gone")
    before = cell(page, gone).text_content()
    slow_click(page, "Override")
    page.keyboard.type("1", delay=5)
    slow_click(page, "Try it")
    expect(cell(page, gone)).to_contain_text("1.00*")
    double_click(page, "Apply")
    expect(page.locator("article", has_text=f"Override #{gone}")).to_have_count(1)
    expect(cell(page, gone)).to_have_text(before)
    expect(cell(page, gone)).not_to_contain_class("gone")
    assert not errors
