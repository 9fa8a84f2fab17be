"""The JSON files that optest stores: a format number, and a last key that lists one item to a line."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from optest._base.documents import adapter_for
from optest._base.errors import UsageError

T = TypeVar("T")

END = "\n]}\n"


def listing(head: Mapping[str, Any], lines: Iterable[str]) -> Iterator[str]:
    """The text of `head`, with `lines` in the empty list that it ends in."""
    yield json.dumps(head).removesuffix("]}")
    for position, line in enumerate(lines):
        yield (",\n" if position else "\n") + line
    yield END


def read_json(path: Path, model: type[T], version: int, refusal: str, parse: Any = json.loads) -> T:
    """`refusal` says what the file is not, if it does not fit the model."""
    try:
        document = parse(path.read_bytes())
        if isinstance(document, dict) and document.get("format", version) != version:
            raise UsageError(f"{path} has format {document['format']!r}: it needs a later optest than this")
        return adapter_for(model).validate_python(document)
    except UsageError:
        raise
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except ValidationError as error:
        cause = "; ".join(f"{'.'.join(map(str, d['loc']))}: {d['msg']}" for d in error.errors()[:3])
    except (ValueError, RecursionError) as error:
        cause = str(error)
    raise UsageError(f"{refusal}: {cause}")
