"""The controls that choose an edit, apply it and undo it."""

from collections.abc import Callable

from bokeh.models import Select, TextInput

from .calls import typed
from .edits import EDITS, Selection
from .session import Session
from .widgets import button, caption, on_change, toolbar


class Editor:
    def __init__(
        self, session: Session, selection: Callable[[], Selection], run: Callable[..., None]
    ) -> None:
        """`run` takes a function's name, and its arguments by name."""
        self._session, self._selection, self._run = session, selection, run
        self._choice = Select(title="Edit", options=list(EDITS), value=next(iter(EDITS)), width=190)
        self._inputs = [TextInput(width=140) for _ in range(max(len(edit.fields) for edit in EDITS.values()))]
        self._wanted = caption()
        self._wanted.styles = {**self._wanted.styles, "align-self": "end", "padding-bottom": "10px"}
        self._undo = button("Undo", lambda: run("undoEdit"))
        on_change(self._choice, "value", self._ask)
        self._ask()
        apply = button("Apply", self._apply, "primary")
        self.view = toolbar(self._choice, *self._inputs, apply, self._undo, self._wanted)

    def show_last_edit(self, function: str | None) -> None:
        self._undo.update(label=f"Undo {function or ''}".strip(), disabled=function is None)

    def _ask(self) -> None:
        edit = EDITS[self._choice.value]
        self._wanted.text = edit.target.wanted and f"Select {edit.target.wanted}."
        for place, widget in enumerate(self._inputs):
            widget.visible = place < len(edit.fields)
        for widget, field in zip(self._inputs, edit.fields, strict=False):
            widget.update(title=field.title, value=field.default)

    def _apply(self) -> None:
        self._session.clear_messages()
        edit = EDITS[self._choice.value]
        arguments = edit.target.arguments(self._selection())
        if arguments is None:
            self._session.complain(f"{self._choice.value}: select {edit.target.wanted}.")
            return
        for widget, field in zip(self._inputs, edit.fields, strict=False):
            if not widget.value.strip() and not field.optional:
                self._session.complain(f'{self._choice.value}: fill in "{field.title}".')
                return
            arguments[field.argument] = typed(widget.value) if field.numeric else widget.value or None
        self._run(edit.function, **arguments)
