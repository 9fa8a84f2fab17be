"""Every faulty kernel is caught. benchmarks/faults.py runs the twins at standard effort, on any seed."""

import corpus
import faults as benchmark
import pytest

GROUPS = corpus.by_twin(corpus.FAULTS)
BY_NAME = {fault.name: fault for fault in corpus.FAULTS}


def test_every_class_has_a_fault():
    assert {fault.fault_class for fault in corpus.FAULTS} == set(corpus.CLASSES.values())
    assert len(BY_NAME) == len(corpus.FAULTS) >= 60


@pytest.mark.parametrize(("twin", "dtype"), GROUPS)
def test_the_faults_fail_and_their_twin_passes_those_very_cases(twin, dtype):
    faults = GROUPS[twin, dtype]
    failures = corpus.first_failures(twin, dtype, faults, with_twin=False)
    assert failures.keys() == {fault.name for fault in faults}
    cases = [result.case for result in failures.values()]
    assert corpus.first_failures(twin, dtype, [], cases=cases) == {}


def test_paddles_rule_catches_plain_faults_and_misses_those_that_need_other_data():
    assert_peer_needs_our_inputs("paddle")


def assert_peer_needs_our_inputs(rule):
    names = ["AvgPoolOverridesOnlyWhenInclusive", "CumsumGradientFlipsLastAxis", "ExpClampsItsArgument"]
    _, missed, _ = benchmark.row([BY_NAME[name] for name in names], rule, "plain", 0)
    assert missed == ["ExpClampsItsArgument"]
    assert benchmark.row([BY_NAME[names[2]]], rule, "optest", 0)[1:] == ([], [])
