"""Writing files so that a mistake or an interruption never costs an earlier one."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from optest._base.errors import UsageError


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[str | Path] = ()) -> None:
    """Refuse, before any work is done, paths that cannot be written or that name one file twice."""
    taken = {os.path.realpath(path) for path in inputs}
    for path in filter(None, outputs):
        with failing_as_usage(path):
            if path.is_dir():
                raise UsageError(f"cannot write {path}: it is a folder")
            if is_stream(path):
                continue
            if os.path.realpath(path) in taken:
                raise UsageError(f"cannot write {path}: this command already uses that file")
            taken.add(os.path.realpath(path))
            if path.exists():
                path.open("ab").close()
            path.parent.mkdir(parents=True, exist_ok=True)
            _draft_of(path).touch()
            _draft_of(path).unlink()


def write_file(path: Path, pieces: Iterable[str]) -> None:
    """Replace the file in one step."""
    draft = path if is_stream(path) else _draft_of(path)
    with failing_as_usage(path):
        try:
            with draft.open("a", encoding="utf-8", errors="backslashreplace") as file:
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
