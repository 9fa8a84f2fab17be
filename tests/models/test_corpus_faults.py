"""Every faulty kernel is caught. benchmarks/faults.py runs the twins at standard effort, on any seed."""

import corpus
import held_out
import pytest

GROUPS = corpus.by_twin(corpus.FAULTS + held_out.SEEN)


@pytest.mark.parametrize(("twin", "dtype"), GROUPS)
def test_the_faults_fail_and_their_twin_passes_those_very_cases(twin, dtype):
    faults = GROUPS[twin, dtype]
    failures = corpus.first_failures(twin, dtype, faults, with_twin=False)
    assert failures.keys() == {fault.name for fault in faults}
    cases = [result.case for result in failures.values()]
    assert corpus.first_failures(twin, dtype, [], cases=cases) == {}
