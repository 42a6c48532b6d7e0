from pathlib import Path

from playwright.sync_api import expect

from mapro_core.knowledge.refinements import ranked
from mapro_core.runs.workspace import Workspace
from tests.browser.driving import choose, settle
from tests.knowledge.bases import practice_run, take_in
from tests.knowledge.test_curating import EVIDENCE, LABEL, QUOTE, WORD, entry, offered

MARKUP = '<img src="http://example.invalid/x" onerror="alert(1)"> ![](http://example.invalid/y) __a__'


def press(page, name):
    page.get_by_role("button", name=name, exact=" " not in name).last.click()
    settle(page)


def pick(page, text):
    page.get_by_role("dialog").get_by_role("combobox").fill(text)
    page.get_by_role("option").filter(has_text=text).click()
    page.get_by_role("dialog").locator(".mapro-text").first.click(force=True)
    settle(page)


def merge_with(page, text):
    press(page, "Merge")
    pick(page, text)


def dismiss(page):
    page.get_by_role("dialog").get_by_role("button", name="Close").click()
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_two_runs_suggest_entries_and_the_one_approved_and_merged_reaches_a_third(fresh_app, page):
    workspace = Workspace()
    for seed in (1, 2):
        practice_run(workspace, seed, rounds=3)
    base = workspace.knowledge
    recurring = [each for each in ranked(base.refinements().values()) if each.recurs]
    first, second, *_ = sorted(recurring, key=lambda each: "mixes praise" not in each.entry.when)  # in every run
    page.goto(fresh_app.url("knowledge"))
    expect(page.get_by_text("Simulated. ")).to_be_visible()
    page.get_by_role("button", name="Seen", exact=True).click()
    expect(page.locator("button.sorted")).to_have_text("Seen")
    most_seen = page.locator(".opener").first
    most_seen.click()
    page.wait_for_url(f"**entry={most_seen.get_attribute('data-text')}")
    assert len(base.find(most_seen.get_attribute("data-text")).seen) == len(recurring[0].seen)
    point = page.locator(".plot .circle").last
    opened = point.get_attribute("data-text")
    point.dispatch_event("click")  # Another may lie on top of it.
    expect(page.locator(".mapro-strong")).to_have_text(base.entry(opened).headline)
    page.get_by_role("textbox", name="Search").fill(first.entry.text)
    page.keyboard.press("Enter")
    settle(page)
    expect(page.locator(".mapro-strong")).to_have_text(first.entry.text)
    press(page, "Approve")
    merge_with(page, second.entry.text)
    press(page, "Merge them")
    expect(
        page.get_by_text(f"Proposed {first.evidence(True).proposed + second.evidence(True).proposed},")
    ).to_be_visible()
    assert base.find(second.entry.id).entry.id == first.entry.id

    page.goto(fresh_app.url("new_run"))
    choose(page, "Review", "Review all")  # The entry then has a card, whether or not it works.
    press(page, "Start the run")
    page.wait_for_url("**/run?*")
    third = workspace.open(workspace.runs()[0].id)
    assert {each.id for each in third.setup.refinements} == {first.entry.id}
    page.get_by_role("link", name="Review").first.click()
    page.get_by_role("button", name="knowledge base").first.click()
    expect(page.locator(".mapro-strong")).to_have_text(first.entry.text)
    expect(page.get_by_text("Seeded from this entry")).to_be_visible()


def test_an_entry_is_written_shared_and_its_conflict_settled_as_text(app, page, tmp_path):
    base = Workspace().knowledge
    page.goto(app.url("knowledge"))
    press(page, "Write an entry")
    page.get_by_label("The text, as").fill(MARKUP)
    page.get_by_role("textbox", name="Only for these roles").fill("nobody")
    press(page, "Save as approved")
    expect(page.locator(".mapro-strong")).to_have_text(MARKUP)
    press(page, "Retire")
    press(page, "Undo retire")
    press(page, "Yes, undo retire")
    expect(page.get_by_text("It is offered to nobody.")).to_be_visible()

    page.get_by_role("button", name="Share").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Knowledge file").click()
    theirs = tmp_path / "theirs.yaml"
    theirs.write_text(Path(download.value.path()).read_text("utf-8").replace("__a__", "__b__"), "utf-8")
    [ours] = [each.entry for each in base.refinements().values() if each.entry.text == MARKUP]
    base.amend([ours], tags=("mine",))
    page.locator("input[type=file]").set_input_files(theirs)
    expect(page.get_by_text("Conflicts: 1.")).to_be_visible()
    press(page, "Import")
    expect(page.get_by_text("Changed both here")).to_contain_text(f"Ours: {MARKUP}")
    press(page, "Take theirs")
    expect(page.get_by_role("dialog")).to_contain_text(f"Now: not used. Then: offered to nobody. “{MARKUP[:-5]}__b__”")
    press(page, "Yes, settle")
    assert base.entry(ours.id).text.endswith("__b__") and not base.conflicts()


def test_no_act_changes_what_runs_get_before_it_has_shown_that(fresh_app, page, tmp_path):
    base, colleague, dialog = Workspace().knowledge, Workspace(tmp_path / "b").knowledge, page.get_by_role("dialog")
    take_in(base, EVIDENCE)
    base.amend([entry(base, LABEL)], "approved")
    base.amend([entry(base, QUOTE)], "retired")
    page.goto(f"{fresh_app.url('knowledge')}?entry={entry(base, QUOTE).id}")
    merge_with(page, LABEL)
    expect(dialog).to_contain_text(f"The merged entry is approved, and reads: {LABEL}")
    expect(dialog).to_contain_text("Now: kept out of every prompt.")
    press(page, "Merge them")
    expect(page.locator(".mapro-strong")).to_have_text(LABEL)

    press(page, "Split")
    dialog.get_by_role("combobox").click()
    expect(page.get_by_role("option")).to_have_text([WORD, QUOTE])
    pick(page, WORD)
    expect(dialog).to_contain_text("New runs will get the same texts, on the same agents.")
    press(page, "Split them off")
    expect(dialog).to_have_count(0)
    assert offered(base) == {LABEL: ("labeller",)} and entry(base, WORD).status == "suggested"

    colleague.write(text="Always answer in French.")
    files = page.locator("input[type=file]")
    page.get_by_role("button", name="Share").click()
    files.set_input_files({"name": "bad.yaml", "mimeType": "text/yaml", "buffer": b"entries: 3"})
    expect(dialog.get_by_role("alert")).to_contain_text("bad.yaml")
    dismiss(page)
    page.get_by_role("button", name="Share").click()
    settle(page)
    expect(files).to_have_count(1)
    files.set_input_files({"name": "b.yaml", "mimeType": "text/yaml", "buffer": colleague.export().encode()})
    expect(dialog).to_contain_text("Then: offered to every agent.")
    assert len(offered(base)) == 1
    press(page, "Import")
    expect(page.get_by_text("Imported. New entries: 1.")).to_be_visible()
    press(page, "Undo import")
    expect(dialog).to_contain_text("Then: not used.")
    assert len(offered(base)) == 2
    press(page, "Yes, undo import")
    expect(dialog).to_have_count(0)
    assert len(offered(base)) == 1

    page.goto(f"{fresh_app.url('knowledge')}?entry={entry(base, LABEL).id}")
    press(page, "Edit")
    page.get_by_label("The text, as").fill("Abandoned.")
    page.get_by_role("textbox", name="When it applies").click()
    dismiss(page)
    press(page, "Edit")
    expect(page.get_by_label("The text, as")).to_have_value(LABEL)
    page.get_by_role("textbox", name="Only for these roles").fill("labeler")
    press(page, "Save")
    expect(page.locator(".mapro-warning")).to_contain_text("Did you mean “labeller”?")

    for stale in ("Retire", "Undo edit"):
        base.amend([entry(base, LABEL)], tags=(stale,))
        press(page, stale)
        expect(page.get_by_role("alert").filter(has_text="Look")).to_be_visible()
        expect(page.locator(".mapro-strong")).to_have_text(LABEL)
    page.goto(f"{fresh_app.url('knowledge')}?entry=k404")
    expect(page.get_by_text("There is no entry “k404”")).to_be_visible()
    expect(page.locator(".mapro-strong")).to_have_count(0)
