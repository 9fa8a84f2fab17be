"""Words as people are shown them."""

import re
from collections.abc import Iterable

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def repeated(option: str, values: Iterable[str]) -> list[str]:
    """The words of a command that gives an option once for each value."""
    return [word for value in values for word in (option, value)]


def is_glob(text: str) -> bool:
    return not set(text).isdisjoint("*?[")


def printable(text: str) -> str:
    """With control characters spelt out, so that none can steer a terminal or break XML."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
