"""A study's folder: `study.json` holds the latest plan, and `journal.jsonl` every run ever finished."""

import contextlib
import dataclasses
import json
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from roframe.errors import RoframeError
from roframe.files import replacing
from roframe.study.plan import Key, Plan
from roframe.study.records import Record, from_line, line_of

FORMAT, VERSION = "roframe study", 1
_SYNC_SECONDS = 1.0


class Store:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser()
        self._manifest, self._journal = self.folder / "study.json", self.folder / "journal.jsonl"

    def read_plan(self) -> Plan:
        try:
            saved = json.loads(self._manifest.read_bytes())
            version = saved["version"] if saved["format"] == FORMAT else None
            if version == VERSION:
                return Plan.from_dict(saved["plan"])
        except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError, RecursionError):
            version = None
        if version is None:
            raise RoframeError(
                f"{self.folder} is not a study: it has no study.json that roframe can read. "
                "It was left as it is; name another folder."
            )
        raise RoframeError(
            f"The study in {self.folder} has format {version}, and this roframe reads format {VERSION}. "
            "Upgrade roframe, or name another folder."
        )

    def claim(self, plan: Plan) -> None:
        """Make this the folder's plan. The folder must be new, empty or a study."""
        if self.folder.is_file() or any(self.folder.glob("[!.]*")):
            self.read_plan()
        saved = {"format": FORMAT, "version": VERSION, "plan": dataclasses.asdict(plan)}
        with self.writing():
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(self._manifest) as file:
                file.write(json.dumps(saved, indent=1).encode() + b"\n")

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RoframeError(f"Cannot write a study to {self.folder}: {error.strerror}.") from None

    def read_records(self, plan: Plan) -> tuple[dict[Key, Record], int]:
        """The runs of the plan's problems and optimizers, and the number of other runs."""
        wanted = {each.key for each in plan.instances} | {each.key for each in plan.settings}
        records, others = {}, 0
        with contextlib.suppress(FileNotFoundError), self._journal.open("rb") as lines:
            for line in lines:
                # A line that a crash cut short is a run to do again.
                with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
                    key, record = from_line(line)
                    if key[0] in wanted and key[1] in wanted:
                        records[key] = record
                    else:
                        others += 1
        return records, others

    @contextlib.contextmanager
    def appending(self) -> Iterator[Callable[[Key, Record], None]]:
        """Yields the function that saves a run. A line is one write, so two commands may share a journal."""
        with self.writing(), self._journal.open("a+b") as file:
            if file.seek(0, os.SEEK_END):
                file.seek(-1, os.SEEK_END)
                file.write(b"" if file.read(1) == b"\n" else b"\n")
            sync_due = 0.0

            def append(key: Key, record: Record) -> None:
                nonlocal sync_due
                file.write(line_of(key, record))
                file.flush()
                if time.monotonic() >= sync_due:
                    os.fsync(file.fileno())
                    sync_due = time.monotonic() + _SYNC_SECONDS

            yield append
            os.fsync(file.fileno())
