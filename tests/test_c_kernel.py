import shutil
from pathlib import Path

import pytest
from planting import assert_passes, first_failure

import optest

EXAMPLE = Path(__file__).parents[1] / "examples" / "c_kernel" / "c_backend.py"
pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")


def test_the_kernel_passes():
    found = assert_passes(optest.load_backend(str(EXAMPLE)), "glu")
    assert {result.check for result in found if result.status == "pass"} == {"output", "grad"}


def test_the_planted_overrun_is_caught():
    failure = first_failure(optest.load_backend(f"{EXAMPLE}:overrun"), "glu")
    assert (failure.symptom, failure.tensor) == ("overrun", "out")
    assert "past its end" in failure.message
