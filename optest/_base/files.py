"""Writing files so that a mistake or an interruption never costs an earlier one."""

import codecs
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from optest._base.errors import UsageError


class Kind(NamedTuple):
    """A kind of file that a command writes, and so may write over."""

    noun: str
    marks: tuple[bytes, ...]  # Patterns, all of which are found near its start.

    def is_of(self, path: Path) -> bool:
        with path.open("rb") as file:
            opening = file.read(1 << 16).removeprefix(codecs.BOM_UTF8)
        return not opening.strip() or all(re.search(mark, opening) for mark in self.marks)


def check_outputs(outputs: Iterable[tuple[Path | None, Kind]], inputs: Iterable[str | Path] = ()) -> None:
    """Refuse, before any work is done, a path that is unwritable, named twice or holds something else."""
    taken = {os.path.realpath(path) for path in inputs}
    for path, kind in ((path, kind) for path, kind in outputs if path):
        with failing_as_usage(path):
            if path.is_dir():
                raise UsageError(f"cannot write {path}: it is a folder")
            if is_stream(path):
                continue
            if os.path.realpath(path) in taken:
                raise UsageError(f"cannot write {path}: this command already uses that file")
            taken.add(os.path.realpath(path))
            if path.exists():
                if not kind.is_of(path):
                    advice = "name another file, or remove this one first"
                    raise UsageError(f"will not write over {path}, which is not {kind.noun}: {advice}")
                path.open("ab").close()
            path.parent.mkdir(parents=True, exist_ok=True)
            _draft_of(path).touch()
            _draft_of(path).unlink()


def write_file(path: Path, pieces: Iterable[str]) -> None:
    """Replace the file in one step."""
    draft = path if is_stream(path) else _draft_of(path)
    with failing_as_usage(path):
        try:
            with draft.open(
                "a" if draft == path else "w", encoding="utf-8", errors="backslashreplace"
            ) as file:
                file.writelines(pieces)
            if draft != path:
                with suppress(FileNotFoundError):
                    shutil.copymode(path, draft)
                draft.replace(os.path.realpath(path))
        finally:
            if draft != path:
                draft.unlink(missing_ok=True)


def is_stream(path: Path) -> bool:
    """A pipe or a device. /dev/stdout is one even where the shell sends it to a file."""
    return path.exists() and (not path.is_file() or path.parent in (Path("/dev"), Path("/dev/fd")))


@contextmanager
def failing_as_usage(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"{error.filename} is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise UsageError(f"cannot write {path}: {cause}") from None


def _draft_of(path: Path) -> Path:
    return Path(os.path.realpath(path)).with_name(f".optest-{os.getpid()}.tmp")
