"""One outcome from those of every tensor and every call, in which no fault hides another."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from optest._backend.messages import Fetch, Reply
from optest._base.result import FAULTS, CheckEnded, Outcome
from optest._oracle.oracle import Oracle

_PRECEDENCE = (*FAULTS, "not_run", "unsupported", "inconclusive", "pass")


def combined(outcomes: Iterable[Outcome]) -> Outcome:
    """The first fault, with the first and worst of each kind under `also`. Of passes, the closest."""
    parts = [part for outcome in outcomes for part in outcome.parts()]
    first = min(parts, key=lambda part: _PRECEDENCE.index(part.status), default=Outcome("pass"))
    if first.status == "pass":
        return max(parts, key=lambda part: part.budget_used or 0, default=first)
    kinds = defaultdict(list)
    for part in (part for part in parts if part.status in FAULTS):
        kinds[part.tensor, part.symptom].append(part)
    kept = {
        id(one): one for own in kinds.values() for one in (own[0], max(own, key=lambda fault: fault.size))
    }
    return replace(first, also=[part for part in kept.values() if part is not first] or None)


def worst_first(outcomes: list[Outcome]) -> list[Outcome]:
    """By tensor. Those of one tensor keep their order."""
    faults = sorted((one for one in outcomes if one.status in FAULTS), key=lambda fault: fault.size)
    rank = {fault.tensor: position for position, fault in enumerate(faults)}
    return sorted(outcomes, key=lambda outcome: -rank.get(outcome.tensor, -1))


def caught(step: Callable[..., object], *arguments: Any) -> list[Outcome]:
    """The outcome with which a step would end the check, if it would."""
    try:
        step(*arguments)
    except CheckEnded as ended:
        return [ended.outcome]
    return []


def answer_of(fetch: Fetch) -> Reply:
    """With a crash as one more flaw, so that it hides nothing that other calls showed."""
    try:
        return fetch()
    except CheckEnded as ended:
        return Reply(flaws=[ended.outcome])


def faults_in(outcome: Outcome, occasion: str, symptom_prefix: str = "") -> list[Outcome]:
    """What counts of a call that is not the check's main one, which may be declined or prove nothing."""
    opening = f"{occasion}, " if occasion else ""
    return [
        replace(
            part, message=f"{opening}{part.message}", symptom=part.symptom and symptom_prefix + part.symptom
        )
        for part in outcome.parts()
        if part.status in (*FAULTS, "not_run")
    ]


def judge_every(judge_one: Callable[[Oracle, Reply], list[Outcome]], oracle: Oracle, reply: Reply) -> Outcome:
    outcomes = [*reply.flaws, *judge_one(oracle, reply)]
    for one in outcomes:
        if one.status == "pass" and one.tensor and one.budget_used is not None:
            oracle.shares[one.tensor] = max(one.budget_used, oracle.shares.get(one.tensor, 0))
    for other in reply.further:
        own = oracle.decoy if other.is_decoy else oracle
        assert own
        outcome = combined([*other.flaws, *judge_one(own, other)])
        outcomes += faults_in(outcome, other.occasion, other.symptom_prefix)
    return combined(outcomes)
