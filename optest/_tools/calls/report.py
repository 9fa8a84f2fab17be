"""The message of a call that fails."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from time import monotonic
from typing import Any

from optest._base.layouts import CONTIGUOUS
from optest._base.result import FAILURES, FAULTS, Result
from optest._base.text import counted, printable
from optest._cases.generated import DECOY_DATA, OWN_DATA
from optest._cases.ids import parse_id
from optest._cases.values import NON_FINITE
from optest._engine.diagnosis import diagnose
from optest._report.terminal import describe
from optest._results.findings import Finding, find
from optest._tools.calls.example import name_of
from optest._tools.calls.paste import Paster
from optest._tools.calls.trial import Trial

_MOST_SHOWN = 4
_SECONDS = 30  # For the experiments.


def report(trial: Trial, scope: Mapping[str, Any]) -> str:
    example, failures = trial.subject.example, [one for one in trial.results if one.status in FAULTS]
    kernel, reference = name_of(example.kernel, "the kernel"), name_of(example.reference, "its reference")
    of_example = [one for one in trial.of_example if one.status in FAULTS]
    tally = f"{len(failures):,} of {counted(len(trial.results), 'check')} failed"
    aside = "the example too" if of_example else "though the example passes"
    parts = [f"{kernel} does not match {reference}: {tally}, {aside}"]
    findings = sorted(_findings(trial), key=lambda one: (one.example.check != "output", -len(one.results)))
    parts += [
        describe(replace(one, chosen=replace(one.example, repro=None))).plain
        for one in findings[:_MOST_SHOWN]
    ]
    if len(findings) > _MOST_SHOWN:
        parts.append(f"and {counted(len(findings) - _MOST_SHOWN, 'more finding')}")
    shown = {(one.example.check, one.example.symptom) for one in findings}
    parts += [_of_example(one) for one in of_example if (one.check, one.symptom) not in shown]
    parts += filter(None, ["\n".join(_advice(trial, failures))])
    return "\n\n".join([*parts, "To see it again:\n" + "\n".join(_paste(trial, findings, of_example, scope))])


def _findings(trial: Trial) -> list[Finding]:
    """Experiments judge whole cases, so a failure that only large ones show gets none."""
    findings, small = [], [one for one in trial.generated if one.status == "pass"]
    for finding in find(trial.generated):
        if trial.is_late or trial.is_large(parse_id(trial.run.catalogue, finding.example.case)):
            findings.append(finding)
        else:
            small += finding.results
    small.sort(key=lambda result: result.check != "output")
    return findings + diagnose(trial.run, small, min(trial.deadline, monotonic() + _SECONDS))


def _of_example(result: Result) -> str:
    lines = [*(result.message or "").splitlines(), *filter(None, [result.pattern]), *result.other_faults]
    subject = f"{result.backend} {result.op} {result.check}"
    title = f"{result.status.upper()} {subject}: {result.symptom}, in the example"
    return "\n  ".join(map(printable, [title, *lines]))


def _paste(
    trial: Trial, findings: list[Finding], of_example: list[Result], scope: Mapping[str, Any]
) -> list[str]:
    if not findings:
        return Paster(trial, scope).lines(of_example[0], trial.subject.given_case())
    failure = findings[0].example
    case = parse_id(trial.run.catalogue, failure.case).load(DECOY_DATA if failure.is_of_decoy else OWN_DATA)
    return Paster(trial, scope).lines(failure, case)


def _advice(trial: Trial, failures: list[Result]) -> Iterator[str]:
    """The options that say what a kernel does by design, where one would explain its failures."""
    destroyed: dict[str, list[str]] = {}
    for fault in (fault for result in failures for fault in result.by_fault()):
        if (fault.symptom or "").endswith("input changed") and fault.tensor:
            names = destroyed.setdefault("forward" if fault.check == "output" else "grad", [])
            names += [] if any(fault.tensor in own for own in destroyed.values()) else [fault.tensor]
    if destroyed := {direction: names for direction, names in destroyed.items() if names}:
        yield f"If the kernel overwrites those on purpose, say destroys={destroyed}."
    others = [one for one in failures if one.status in FAILURES and one.properties]
    others = [one for one in others if not (one.symptom or "").endswith("input changed")]
    if not others or any(one.status in FAILURES and not destroyed for one in trial.of_example):
        return
    if all(one.properties["values"] in NON_FINITE for one in others):
        yield "If the kernel is not meant for NaN and infinity, say finite_only=True."
    elif all(
        any(key.endswith(".layout") and own != CONTIGUOUS for key, own in one.properties.items())
        for one in others
    ):
        yield "If the kernel is meant only for contiguous tensors, say strided=False."
    elif trial.subject.shapes.names and any("the kernel raised" in one.headline for one in others):
        yield 'If the kernel refuses some shapes on purpose, say which it takes, as with where="n % 8 == 0".'
