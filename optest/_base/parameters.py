"""What a kernel or a reference takes, in a form that can cross between processes."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from optest._base.errors import unknown

# What the kernel of a derivative gets if it names it. With `out`, these are the names that no attr may have.
FROM_FORWARD = ("outputs", "saved", "needs")
RESERVED = ("out", *FROM_FORWARD)


@dataclass(frozen=True)
class Parameters:
    positional: tuple[str, ...] = ()
    by_keyword: frozenset[str] = frozenset()
    required: frozenset[str] = frozenset()
    any_positional: bool = True
    any_keyword: bool = True

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "Parameters":
        try:
            every = inspect.signature(function).parameters.values()
        except (TypeError, ValueError):  # A builtin may have no signature.
            return cls()
        single = [p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        return cls(
            positional=tuple(p.name for p in single if p.kind != p.KEYWORD_ONLY),
            by_keyword=frozenset(p.name for p in single if p.kind != p.POSITIONAL_ONLY),
            required=frozenset(p.name for p in single if p.default is p.empty),
            any_positional=any(p.kind == p.VAR_POSITIONAL for p in every),
            any_keyword=any(p.kind == p.VAR_KEYWORD for p in every),
        )

    def takes(self, attr: str) -> bool:
        return self.any_keyword or attr in self.by_keyword

    def places(self, least: int, most: int, keywords: Collection[str]) -> int:
        """How many arguments it takes by position, within bounds. A place named for a keyword is none."""
        for count in range(least, most):
            if count >= len(self.positional):
                return most if self.any_positional else count
            if self.positional[count] in keywords:
                return count
        return most

    def respelt(
        self, arguments: int, attrs: dict[str, Any], aliases: Mapping[str, Sequence[str]]
    ) -> dict[str, Any]:
        """Each attr under the name or alias that it has a parameter for, after so many arguments."""
        if not aliases:
            return attrs
        named = self.by_keyword.difference(self.positional[:arguments])
        words = (next((w for w in (name, *aliases.get(name, ())) if w in named), name) for name in attrs)
        return dict(zip(words, attrs.values(), strict=True))

    def keywords(self, arguments: int, attrs: Mapping[str, Any], extras: Mapping[str, Any]) -> dict[str, Any]:
        """The attrs that it takes and the extras that it names, after so many positional arguments."""
        named = self.by_keyword
        taken = {name: value for name, value in attrs.items() if self.any_keyword or name in named}
        for name in named.intersection(extras):
            if name not in self.positional[:arguments]:
                taken[name] = extras[name]
        return taken

    def mismatch(self, arguments: Sequence[str], keywords: Collection[str]) -> str | None:
        """Why it cannot be called with these arguments by position and any of these keywords."""
        filled = self.positional[: len(arguments)]
        misplaced = [name for name in filled if name in keywords and name not in arguments]
        if misplaced or (len(filled) < len(arguments) and not self.any_positional):
            return f"it must take ({', '.join(arguments)}) by position, not ({', '.join(self.positional)})"
        for name in sorted(self.required.difference(filled, keywords)):
            return f"after ({', '.join(arguments)}) it asks for an {unknown('argument', name, keywords)}"
        return None
