"""Tells from the name of a file which problem it holds."""

from pathlib import Path
from typing import Any

from roframe.errors import RoframeError
from roframe.registry import registry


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
