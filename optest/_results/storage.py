"""Results files: strict JSON with one result to a line, which is valid at every moment of a run."""

import json
import math
import os
from collections.abc import Iterable
from dataclasses import asdict, fields, replace
from pathlib import Path
from sys import intern
from typing import Any

from optest._base.documents import adapter_for
from optest._base.files import Kind, failing_as_usage, is_stream, write_file
from optest._base.json_files import END, listing, read_json
from optest._base.result import OUTCOME_KEYS, Outcome, Result
from optest._results.record import FORMAT, Record

RESULTS = Kind("a results file", (rb"\A\s*\{", rb'"format"\s*:', rb'"effort"\s*:', rb'"complete"\s*:'))
MERGED = Kind("a merged results file that optest report wrote", (*RESULTS.marks, rb'"merged"\s*:\s*true'))

_KEYS = [field.name for field in fields(Result)]
_ONLY_IF_SET = ("required", "op_globs", "sources", "partial", "merged", "problems", "finished", "findings")
_ENCODER = json.JSONEncoder(allow_nan=False, separators=(",", ":"), default=lambda value: _plain(value))


def write_record(path: Path, record: Record) -> None:
    write_file(path, listing(_head(record), map(result_line, record.results)))


def _head(record: Record) -> dict[str, Any]:
    head = asdict(replace(record, findings=[], results=[]))
    head["problems"] = [problem._asdict() for problem in record.problems]
    head["findings"] = [
        asdict(finding) | {"example": json.loads(result_line(finding.example))} for finding in record.findings
    ]
    return {key: value for key, value in head.items() if value or key not in _ONLY_IF_SET}


class Journal:
    """Adds results to a file as they come. Each write covers the closing brackets and ends in new ones."""

    def __init__(self, path: Path | None, record: Record) -> None:
        self._descriptor = None
        if path and not is_stream(path):  # A pipe gets the record once, at the end.
            write_record(path, record)
            self.path, self._descriptor = path, os.open(path, os.O_WRONLY)
            self._offset = os.fstat(self._descriptor).st_size - len(END)
            self._separator = ",\n" if record.results else "\n"
            self._head = json.dumps(_head(record))

    def add(self, results: Iterable[Result]) -> None:
        if self._descriptor is None or not (lines := ",\n".join(map(result_line, results))):
            return
        data = f"{self._separator}{lines}{END}".encode()
        with failing_as_usage(self.path):
            written = 0
            while written < len(data):
                written += os.pwrite(self._descriptor, data[written:], self._offset + written)
        self._offset, self._separator = self._offset + len(data) - len(END), ",\n"

    def finish(self, unit: str) -> None:
        """Turn its 0 under `finished` into a 1, in place."""
        if self._descriptor is not None:
            key = f"{json.dumps(unit)}: "
            with failing_as_usage(self.path):
                os.pwrite(self._descriptor, b"1", self._head.rindex(key) + len(key))

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)


def parse_results(lines: Iterable[str]) -> list[Result]:
    return json.loads(f"[{','.join(lines)}]", object_hook=_Compactor())


def result_line(result: Result) -> str:
    entry = {key: value for key in _KEYS if (value := getattr(result, key)) is not None}
    used = result.budget_used
    entry["budget_used"] = used if used is not None and math.isfinite(used) else None
    return _ENCODER.encode(entry)


def _plain(value: Any) -> Any:
    if not isinstance(value, Outcome):
        return value.item()  # One of NumPy's numbers.
    return {key: own for key in OUTCOME_KEYS if (own := getattr(value, key)) is not None}


def read_record(path: Path) -> Record:
    return read_json(path, Record, FORMAT, f"{path} is not a results file of optest run", _parse)


def _parse(content: bytes) -> Any:
    try:
        document = json.loads(content, object_hook=_Compactor())
    except json.JSONDecodeError as error:  # A full disk or a power cut can tear the last line.
        try:
            whole_lines = content[: content.rindex(b"\n")].rstrip(b",\r\n")
            document = json.loads(whole_lines + END.encode(), object_hook=_Compactor()) | {"complete": False}
        except (ValueError, TypeError):
            raise error from None
    if not isinstance(document, dict) or not {"format", "results"} <= document.keys():
        raise ValueError("it has no format and results")
    return document


class _Compactor:
    """Makes each Result as it is parsed, sharing what repeats, so that a million fit in memory."""

    def __init__(self) -> None:
        self.properties: dict[str, dict[str, Any]] = {}

    def __call__(self, entry: dict[str, Any]) -> Any:
        if not ("status" in entry and "case" in entry and "backend" in entry):
            return entry
        result = adapter_for(Result).validate_python(entry)
        for key in ("backend", "op", "case", "dtype", "check"):
            setattr(result, key, intern(getattr(result, key)))
        shared = self.properties.setdefault(result.case.replace(result.dtype, ""), result.properties)
        if shared == result.properties:
            result.properties = shared
        return result
