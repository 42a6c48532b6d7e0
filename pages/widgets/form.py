"""Fields and uploads that keep what they are given in a draft, so that it is there on the next visit."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

from mapro_core.errors import InputError
from mapro_core.runs.setting_up.run_draft import KeptFile, RunDraft
from mapro_core.runs.values.models import DEFAULT_CALLS, DEFAULT_COST
from pages.widgets.session import workspace
from pages.widgets.text import attempt, errors_shown, label

Number = TypeVar("Number", int, float)


@dataclass(frozen=True)
class Form:
    """`name` sets its widgets' keys apart from another form's."""

    name: str
    draft: RunDraft

    def field(
        self,
        widget: Callable[..., Any],
        title: str,
        name: str,
        default: Any = "",
        is_secret: Callable[[Any], bool] = lambda _: False,
        /,
        **settings: Any,
    ) -> Any:
        """Draw a widget, such as `st.text_input`. Until a person changes it, it follows its default.

        A value set through the session state is lost if that run of the script is cut short. So a widget starts with
        its value, and is replaced under a new key when anything but itself changes that.
        """
        revision, shown = self._shown.get(name, (0, default))
        key = self._key(name, revision)
        is_drawn = key in st.session_state
        if is_drawn and st.session_state[key] != shown:
            value = shown = st.session_state[key]
            with errors_shown():
                self.draft.set(name, value, is_secret=is_secret(value))
        elif name in (kept := self.draft.values):
            value = shown if is_drawn else kept[name]  # What another tab has typed since is not slipped into this one.
        else:
            value = default
        value, start = _start(widget, value, default, list(settings.get("options", ())))
        if value != shown:
            revision += 1
        self._shown[name] = revision, value
        return widget(title, key=self._key(name, revision), **start, **settings)

    def set(self, name: str, value: Any) -> None:
        self.draft.set(name, value)
        self._shown[name] = self._revision(name) + 1, value

    def _revision(self, name: str) -> int:
        revision, _ = self._shown.get(name, (0, None))
        return revision

    @property
    def _shown(self) -> dict[str, tuple[int, Any]]:
        """The revision of each field's widget in this tab, and the value that it was last seen to hold."""
        shown: dict[str, tuple[int, Any]] = st.session_state.setdefault(f"shown-in-{self.name}", {})
        return shown

    def _key(self, name: str, revision: int) -> str:
        return f"{self.name}-{name}--{revision}"

    def files(self, title: str, name: str, several: bool = False, **settings: Any) -> tuple[KeptFile, ...]:
        """An uploader cannot be given its files back, so it is emptied at once and the draft's are listed under it."""
        revision = self._revision(name)
        key = self._key(name, revision)

        def keep() -> None:
            given = st.session_state[key] or []
            self._shown[name] = revision + 1, None
            if given and not several:
                self.draft.forget(f"{name}-")  # The encoding and the columns of the file that it replaces.
                given = [given]
            for file in given:
                self.draft.add_file(name, file.name, file.getvalue(), keep_others=several)

        with st.container(key=f"{name}-file", gap="xsmall"):
            st.file_uploader(title, accept_multiple_files=several, key=key, on_change=attempt, args=(keep,), **settings)
            files = self.draft.files(name)
            for place, file in enumerate(files):
                st.button(
                    f"Remove {label(file.name)}",
                    type="tertiary",
                    icon=":material/close:",
                    key=f"{self.name}-{name}-remove-{place}",
                    on_click=attempt,
                    args=(self.draft.remove_file, name, file),
                )
        return files


def number_in(title: str, text: str, kind: type[Number]) -> Number | None:
    """What a text field holds. Streamlit's own field for numbers cannot be emptied once it has started with one."""
    try:
        return kind(text.strip().removeprefix("$")) if text.strip() else None
    except ValueError:
        example = "4" if kind is int else "2.5"
        raise InputError(f"“{title}” holds {text!r}. Type a number such as {example}, or leave it empty.") from None


def choose_caps(form: Form, prefix: str = "") -> tuple[int, str]:
    """The cap in calls, and the text of that in dollars. `prefix` sets these apart from other caps in the form."""
    left, right = st.columns(2)
    calls = form.field(left.number_input, "Cap in calls", f"{prefix}calls", DEFAULT_CALLS, min_value=1, step=500)
    cost = form.field(right.text_input, "Cap in dollars", f"{prefix}cost", placeholder=f"{DEFAULT_COST:g}, if priced")
    return calls, cost


def new_run_form() -> Form:
    """The form whose draft the workspace stores."""
    return Form("new", _stored_draft(workspace().home))


def temporary_form(name: str) -> Form:
    """A form whose draft lasts as long as the tab."""
    return Form(name, st.session_state.setdefault(f"draft-of-{name}", RunDraft()))


def _start(widget: Callable[..., Any], value: Any, default: Any, options: list[Any]) -> tuple[Any, dict[str, Any]]:
    """The value, less what is no longer on offer, and the argument by which this kind of widget takes it."""
    if widget.__name__ == "multiselect":
        offered = [chosen for chosen in value if chosen in options]
        return offered, {"default": offered}
    if options and value not in options:
        value = default
    if widget.__name__ == "selectbox":
        return value, {"index": None if value is None else options.index(value)}
    return value, {"default" if options else "value": value}


@st.cache_resource(show_spinner=False)
def _stored_draft(home: Path) -> RunDraft:
    return RunDraft(home / "new-run")
