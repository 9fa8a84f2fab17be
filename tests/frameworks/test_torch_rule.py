"""The corpus under PyTorch's own assert_close and gradcheck."""

from test_corpus import assert_peer_needs_our_inputs


def test_pytorchs_rule_catches_plain_faults_and_misses_those_that_need_other_data():
    assert_peer_needs_our_inputs("torch")
