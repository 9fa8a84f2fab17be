"""What `--case` selects: ids, which need not be planned, and globs on the ids that are."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from optest._base.errors import UsageError
from optest._base.text import is_glob
from optest._cases.generated import GeneratedCase
from optest._cases.ids import parse_id
from optest._spec.catalogue import Catalogue


class NamedCases:
    def __init__(self, texts: Sequence[str], catalogue: Catalogue, seed: int) -> None:
        self.globs = list(dict.fromkeys(text.strip() for text in texts if is_glob(text)))
        self.spelt: dict[tuple[str, str], list[GeneratedCase]] = defaultdict(list)  # By op and dtype.
        for case_id in dict.fromkeys(text for text in texts if not is_glob(text)):
            case = parse_id(catalogue, case_id, seed)
            self.spelt[case.spec.op, case.dtype].append(case)

    def may_match(self, op: str) -> bool:
        return any(can_match(glob, op) for glob in self.globs)

    def matching(self, planned: Iterable[GeneratedCase]) -> list[GeneratedCase]:
        return [case for case in planned if any(fnmatchcase(case.id, glob) for glob in self.globs)]


def ops_of(text: str) -> str:
    """A glob for the ops whose cases an id or a glob may stand for. A * may span a slash."""
    op = text.strip().partition("/")[0]
    return re.split(r"[*?\[]", op)[0] + "*" if is_glob(op) else op


def can_match(glob: str, op: str) -> bool:
    return fnmatchcase(op, ops_of(glob))


def unmatched(glob: str) -> UsageError:
    return UsageError(f"--case {glob} matches no planned id; optest show OP lists them")
