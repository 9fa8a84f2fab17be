"""The corpus has every class of fault, and tells rules apart. `make models` runs its faults."""

import corpus
import faults as benchmark

BY_NAME = {fault.name: fault for fault in corpus.FAULTS}


def test_every_class_has_a_fault():
    assert {fault.fault_class for fault in corpus.FAULTS} == set(corpus.CLASSES.values())
    assert len(BY_NAME) == len(corpus.FAULTS) >= 60


def test_paddles_rule_catches_plain_faults_and_misses_those_that_need_other_data():
    assert_peer_needs_our_inputs("paddle")


def assert_peer_needs_our_inputs(rule):
    names = ["AvgPoolOverridesOnlyWhenInclusive", "CumsumGradientFlipsLastAxis", "ExpClampsItsArgument"]
    _, missed, _ = benchmark.row([BY_NAME[name] for name in names], rule, "plain", 0)
    assert missed == ["ExpClampsItsArgument"]
    assert benchmark.row([BY_NAME[names[2]]], rule, "optest", 0)[1:] == ([], [])
