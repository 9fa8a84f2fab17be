"""Small working files to start an op or a backend from."""

import importlib.util
import keyword
import re
from pathlib import Path

import jinja2

from optest._base.errors import UsageError


def op_files(name: str) -> dict[str, str]:
    """A spec, its reference, and a backend with kernels for it."""
    check_op_name(name)
    return {
        f"{name}.yaml": filled("spec.yaml", name=name),
        f"{name}_reference.py": filled("reference.py", name=name),
        f"{name}_backend.py": filled("op_backend.py", name=name),
    }


def check_op_name(name: str) -> None:
    if not name.isidentifier() or keyword.iskeyword(name) or name[0] == "_":
        raise UsageError(f"{name!r} cannot name an op: use a Python name that starts with a letter")


def backend_files(name: str) -> dict[str, str]:
    name = name.removesuffix(".py")
    if not re.fullmatch(r"\w[\w-]*", name):
        raise UsageError(f"{name!r} cannot name a backend: use letters, digits, _ and -")
    # A file called torch.py would hide PyTorch from every script beside it.
    found = importlib.util.find_spec(name)
    hides_a_module = found and Path(found.origin or "").parent != Path.cwd()
    return {f"{name}_backend.py" if hides_a_module else f"{name}.py": filled("backend.py", name=name)}


def write_new(folder: Path, files: dict[str, str]) -> list[Path]:
    """All of them, or none if any is there already."""
    paths = [folder / name for name in files]
    try:
        if taken := [str(path) for path in paths if path.exists()]:
            raise UsageError(f"nothing was written, since it would overwrite {', '.join(taken)}")
        folder.mkdir(parents=True, exist_ok=True)
        for path, text in zip(paths, files.values(), strict=True):
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"cannot write {error.filename}: {error.strerror}") from None
    return paths


def filled(template: str, **values: object) -> str:
    text = Path(__file__).with_name(f"{template}.jinja").read_text(encoding="utf-8")
    return jinja2.Template(text, keep_trailing_newline=True).render(values)
