from mapro_core.runs.setting_up.run_draft import RunDraft


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())


def test_values_and_files_outlive_the_process_and_a_secret_does_not(tmp_path):
    draft = RunDraft(tmp_path)
    draft.set("calls", 300)
    draft.set("url", "http://host/v1")
    draft.set("url", "http://me:hush@host/v1", is_secret=True)
    draft.add_file("rows", "../rows.csv", b"input,target")
    assert draft.values["url"] == "http://me:hush@host/v1"
    again = RunDraft(tmp_path)
    assert again.values == {"calls": 300}
    assert [(file.name, again.read(file)) for file in again.files("rows")] == [("../rows.csv", b"input,target")]
    assert b"hush" not in stored_bytes(tmp_path)


def test_a_file_that_is_replaced_removed_or_forgotten_is_erased_unless_another_field_has_it(tmp_path):
    draft = RunDraft(tmp_path)
    draft.add_file("rows", "a.csv", b"FIRST")
    draft.add_file("rows", "b.csv", b"SECOND")
    draft.add_file("test", "b.csv", b"SECOND")
    draft.remove_file("rows", draft.files("rows")[0])
    assert b"FIRST" not in stored_bytes(tmp_path)
    assert draft.read(draft.files("test")[0]) == b"SECOND"
    draft.forget("")
    assert b"SECOND" not in stored_bytes(tmp_path)


def test_a_damaged_draft_is_an_empty_form(tmp_path):
    (tmp_path / "draft.json").write_text('{"values": [', encoding="utf-8")
    draft = RunDraft(tmp_path)
    draft.set("seed", 1)
    assert draft.values == {"seed": 1}
