"""Reads a problem from the words of a command: a name with options, or an instance file."""

import re
from pathlib import Path
from typing import Any

from roframe.errors import RoframeError
from roframe.registry import registry
from roframe.text import literal, parse


def problem_named(subject: str) -> tuple[str, dict[str, Any]]:
    """The problem's name and, if the subject is a file, the option that passes it.

    A factory claims files through its attribute `files`, a list of patterns such as `"*.tsp"`.
    """
    path = Path(subject)
    if "(" not in subject or path.exists():
        lowered = Path(path.name.lower())
        for entry in registry().entries("problem"):
            if path.name and any(map(lowered.match, getattr(entry.factory, "files", ()))):
                return entry.name, {"file": subject}
        if path.suffix or len(path.parts) > 1:
            raise RoframeError(
                f"The name of {subject} does not tell which problem it holds. "
                f"Name the problem too, as in: max-cut file={subject}"
            )
    return subject, {}


def split_setting(word: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"([^\W\d][\w-]*)=(.+)", word, re.DOTALL)):
        raise RoframeError(f"A problem's option is written name=value, got {word!r}.")
    return match[1], match[2]


def value_of(name: str, text: str) -> Any:
    """A number, a constant, a list in brackets, or else the text as it is. A file is always text."""
    return text if name.lower() == "file" else parse(text) if text.startswith("[") else literal(text)


def settings_of(words: tuple[str, ...], given: dict[str, Any]) -> dict[str, Any]:
    settings = dict(given)
    for name, text in map(split_setting, words):
        if name in settings:
            raise RoframeError(f"The option {name} was given twice.")
        settings[name] = value_of(name, text)
    return settings
