"""These faults are kept apart from the corpus."""

from functools import partial

from corpus import _entries

FAULTS = []
fault = partial(_entries.fault, among=FAULTS)
