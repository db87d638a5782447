"""The question that calibration answers, put for someone who has never heard the word."""

from calibcore.core.phrases import names_its_event
from calibcore.core.view import View


def question(view: View) -> str:
    said = 5 if view.sorted.scores[len(view) * 9 // 10] < 0.2 else 70
    if view.event is None:
        return f"When the model is {said}% sure, is it right {said} times in 100?"
    event = f" for “{view.event}”" if names_its_event(view) else ""
    return f"When the model says {said}%{event}, does it happen {said} times in 100?"
