import json
import subprocess
import sys

from playwright.sync_api import expect

from mapro_core.runs.labelling.sets import LabelSet, label_set_names
from mapro_core.runs.samples import sample
from mapro_core.runs.workspace import Workspace
from tests.browser.driving import choose, download, press, settle, slow_click, type_into, upload

MARKUP = "=cmd() <img src=x onerror=alert(1)> ![](http://a.invalid/x) </script>"


def newest_set():
    return LabelSet(Workspace(), next(iter(label_set_names(Workspace()))))


def open_new_set(app, page, name, text):
    page.goto(app.url("label", set="new", origin="Sample"))
    settle(page)
    upload(page, "inputs-file", name, text)


def test_60_unlabelled_inputs_are_labelled_optimized_exported_and_checked(app, page, tmp_path):
    reviews = sample("review-verdict")
    rows = reviews.rows[:60]
    open_new_set(app, page, "inputs.jsonl", "\n".join(json.dumps(dict(row.inputs)) for row in rows))
    expect(page.get_by_text("About 180 calls")).to_be_visible()
    press(page, "Run the pipeline on 60 inputs")
    expect(page.get_by_text("0 of 60 outputs marked")).to_be_visible()
    expect(page.locator(".marking .where")).to_have_text("Row 1")
    labels = newest_set()
    # Every key at once, far faster than the page can be drawn.
    keys = [
        "y" if label.output == row.target else f"c{row.target}\tMisread.\n"
        for label, row in zip(labels.labels(), rows, strict=True)
    ]
    for typed in keys:
        page.keyboard.type(typed.partition("\t")[0])
        if "\t" in typed:
            page.keyboard.press("Tab")
            page.keyboard.type(typed.partition("\t")[2])
    expect(page.get_by_text(f"60 of 60 outputs marked: {keys.count('y')} right")).to_be_visible()
    expect(page.get_by_text("15 test rows can show a gain of about 27 points")).to_be_visible()

    page.get_by_role("tab", name="Rubric").click()
    press(page, "Draft criteria")
    expect(page.get_by_role("button", name="Draft more criteria")).to_be_visible()
    settle(page)
    assert "Misread." in page.get_by_role("textbox", name="Criteria").input_value()
    type_into(page, "Criteria", "Gives the right verdict.")
    slow_click(page, "Measure the grader")
    expect(page.get_by_text("of 30 rows that the draft did not use")).to_be_visible()
    assert labels.criteria == "Gives the right verdict."

    page.get_by_role("tab", name="Use").click()
    data = download(page, "answers.jsonl").rename(tmp_path / "answers.jsonl")
    assert [json.loads(line)["target"] for line in data.read_text().splitlines()] == [row.target for row in rows]
    press(page, "New run with these answers")
    expect(page.get_by_text("30 training")).to_be_visible()
    choose(page, "Review", "Review none")
    press(page, "Start the run")
    press(page, "See the results")
    page.get_by_role("tab", name="Faults").click()
    expect(page.locator(".faults")).to_contain_text("Misread.")
    page.get_by_role("tab", name="Export").click()
    new = download(page, "Download pipeline.yaml").rename(tmp_path / "new.yaml")
    options = ["--against", reviews.pipeline_path, "--data", data, "--metric", "label", "--model", "practice", "--json"]
    checked = subprocess.run([sys.executable, "-m", "mapro_core", "check", new, *options], capture_output=True)
    assert checked.returncode == 0, checked.stderr
    found = json.loads(checked.stdout)
    assert round(60 * found["before"]) == keys.count("y")
    assert found["interval"][0] > 0


def test_keys_and_half_typed_text_outlive_a_reload_and_a_logs_markup_stays_text(app, page):
    opening = [{"role": "user", "content": "Hi."}, {"role": "assistant", "content": "Hello."}]
    chats = ([*opening, {"role": "user", "content": f"{n} {MARKUP}"}] for n in range(5))
    log = [{"input": chat, "recorded_output": f"out {MARKUP}"} for chat in chats]
    open_new_set(app, page, "log.jsonl", "\n".join(map(json.dumps, log)))
    press(page, "Label the recorded outputs")
    expect(page.locator(".marking .output")).to_have_text(f"out {MARKUP}")
    expect(page.locator(".marking .said")).to_contain_text(["Hi.", "Hello.", f"0 {MARKUP}"])
    page.keyboard.type("y")
    for key in ("ArrowLeft", "n", "ArrowLeft", "y", "n"):
        page.keyboard.press(key)
    page.keyboard.type("mrude, c")
    page.reload()
    expect(page.get_by_label("Comment")).to_have_value("rude, c")
    page.keyboard.type("urt\nc\nyyn")  # A correction that is left as the output, and one key too many.
    expect(page.get_by_text("5 of 5 outputs marked")).to_be_visible()
    expect(page.locator(".marking .saved")).to_have_text("Saved")
    marks = [(label.mark, label.correction, label.comment) for label in newest_set().labels()]
    assert marks == [("right", "", ""), ("wrong", "", ""), ("wrong", "", "rude, curt"), *[("right", "", "")] * 2]
    expect(page.locator(".marking img")).to_have_count(0)


def test_a_correction_replaces_an_output_that_has_windows_line_ends(app, page):
    log = [{"input": f"q{n}", "recorded_output": "one\r\ntwo"} for n in range(2)]
    open_new_set(app, page, "log.jsonl", "\n".join(map(json.dumps, log)))
    press(page, "Label the recorded outputs")
    expect(page.locator(".marking .output")).to_contain_text("one")
    page.keyboard.type("cthree\n")
    expect(page.get_by_text("1 of 2 outputs marked")).to_be_visible()
    assert newest_set().labels()[0].correction == "three"
