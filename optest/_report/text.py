"""Keeping a backend's words harmless wherever they are shown."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """With control characters spelt out, so that none can steer a terminal or break XML."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
