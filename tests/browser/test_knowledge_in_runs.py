"""What a curator withdraws, retires or approves on one page holds on the others, and for colleagues."""

from pathlib import Path

from playwright.sync_api import expect

from mapro_core.knowledge.harvest import changed_text
from mapro_core.runs.workspace import Workspace
from mapro_core.search.steering.decisions import Decision
from tests.browser.driving import download, settle
from tests.browser.test_knowledge import dismiss, press
from tests.browser.test_review import card
from tests.knowledge.bases import practice_run, take_in
from tests.knowledge.test_curating import EVIDENCE, LABEL, QUOTE, WORD, entry, offered
from tests.knowledge.test_workspaces import state_of

FRENCH = "Always answer in French."


def write(page, text):
    press(page, "Write an entry")
    page.get_by_label("The text, as").fill(text)
    press(page, "Save as approved")
    expect(page.locator(".mapro-strong")).to_have_text(text)


def export(page):
    page.get_by_role("button", name="Share").click()
    text = Path(download(page, "Knowledge file")).read_text("utf-8")
    dismiss(page)
    return text


def offer_file(page, text):
    page.get_by_role("button", name="Share").click()
    settle(page)
    file = {"name": "theirs.yaml", "mimeType": "text/yaml", "buffer": text.encode()}
    page.locator("input[type=file]").set_input_files(file)


def test_an_undo_travels_and_an_import_overrules_no_approval(fresh_app, page, tmp_path):
    base, colleague, dialog = Workspace().knowledge, Workspace(tmp_path / "b").knowledge, page.get_by_role("dialog")
    for each in (base, colleague):
        take_in(each, EVIDENCE)
    page.goto(fresh_app.url("knowledge"))
    write(page, FRENCH)
    take_in(colleague, export(page))
    assert FRENCH in offered(colleague)
    stale = colleague.export()
    press(page, "Undo write")
    press(page, "Yes, undo write")
    expect(dialog).to_have_count(0)
    take_in(colleague, export(page))
    offer_file(page, stale)
    expect(dialog).to_contain_text("Nothing new.")
    dismiss(page)
    assert offered(base) == offered(colleague) == {}

    write(page, WORD)
    colleague.amend([entry(colleague, LABEL)], "approved")
    offer_file(page, colleague.export())
    expect(dialog).to_contain_text("Conflicts: 1.")
    press(page, "Import")
    expect(page.get_by_text(f"Ours: {WORD}")).to_contain_text(f"Theirs: {LABEL}")
    expect(page.get_by_text("Proposed 3,")).to_be_visible()
    assert offered(base) == {WORD: ("labeller",)}
    press(page, "Keep ours")
    expect(page.get_by_text(f"Ours: {WORD}")).to_have_count(0)
    take_in(colleague, export(page))
    assert state_of(base) == state_of(colleague) and offered(colleague) == {WORD: ("labeller",)}


def test_a_card_inverts_no_entry_and_a_branch_adds_no_retired_text(fresh_app, page):
    workspace = Workspace()
    base = workspace.knowledge
    french = base.write(text=FRENCH)
    run = practice_run(workspace, review="all", rounds=1)
    written = (i for i in run.waiting if run.history.candidates[i].origin == "mutator")
    (vetoed, old), (_, retired), *_ = ((i, found[0]) for i in written if (found := changed_text(run.history, i)))
    base.amend([entry(base, old)], "approved")
    base.amend([entry(base, old)], text="Say it plainly.")
    run.decide(Decision("veto", vetoed, "a duplicate"))
    page.goto(fresh_app.url("review", run=run.id))
    card(page, vetoed).get_by_role("button", name="Save as text to avoid").click()
    expect(card(page, vetoed)).to_contain_text("Saved as text to avoid")
    assert entry(base, old).headline == f"Avoid: {old}" and entry(base, "Say it plainly.").headline == "Say it plainly."

    for key in (french.id, entry(base, retired).id):
        page.goto(fresh_app.url("knowledge", entry=key))
        press(page, "Retire")
        expect(page.get_by_text("No new run adds this text, whoever writes it.")).to_be_visible()
    for number in (0, 1):  # Before the mutator wrote the one, and with both waiting for a decision.
        page.goto(fresh_app.url("results", run=run.id))
        page.get_by_role("button", name="Branch").first.click()
        page.get_by_label("Go on from the end of round").fill(str(number))
        press(page, "Make the branch")
        page.wait_for_url("**/run?*")
        branch = workspace.open(page.url.partition("run=")[2].partition("&")[0])
        branch.set_review("none")
        branch.work()
        tried = " ".join(
            text for trial in branch.history.trials for text in branch.history.prompts(trial.prompts).values()
        )
        assert branch.champion.mutations and FRENCH not in tried and retired not in tried


def test_a_colleagues_retirement_waits_as_a_conflict_and_equal_rewordings_become_one(fresh_app, page, tmp_path):
    base, colleague, dialog = Workspace().knowledge, Workspace(tmp_path / "b").knowledge, page.get_by_role("dialog")
    for each in (base, colleague):
        take_in(each, EVIDENCE)
    for status in ("approved", "retired"):
        colleague.amend([entry(colleague, LABEL)], status)
    page.goto(fresh_app.url("knowledge", entry=entry(base, LABEL).id))
    press(page, "Approve")
    offer_file(page, colleague.export())
    expect(dialog).to_contain_text("Conflicts: 1.")
    expect(dialog).to_contain_text("New runs will get the same texts")
    press(page, "Import")
    expect(page.get_by_text("Changed both here")).to_contain_text("retired")
    assert offered(base) == {LABEL: ("labeller",)}
    press(page, "Keep ours")
    expect(page.get_by_text("Changed both here")).to_have_count(0)
    take_in(colleague, export(page))
    assert offered(colleague) == {LABEL: ("labeller",)}

    colleague.amend([entry(colleague, QUOTE)], "approved", text="Be exact.")
    press(page, "Edit")
    page.get_by_label("The text, as").fill("Be exact.")
    press(page, "Save")
    expect(page.locator(".mapro-strong")).to_have_text("Be exact.")
    offer_file(page, colleague.export())
    press(page, "Import")
    expect(page.get_by_text("Imported.")).to_be_visible()
    take_in(colleague, export(page))
    expect(page.locator(".opener")).to_have_text(["Be exact."])
    expect(page.get_by_text("Proposed 4,")).to_be_visible()
    assert state_of(base) == state_of(colleague) and not base.conflicts() and not colleague.conflicts()
