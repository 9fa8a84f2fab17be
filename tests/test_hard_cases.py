"""Cases beyond quick effort that lie at the edge of a budget, or of how a derivative is found."""

import numpy as np
import pytest
from planting import backend_of, results

from optest._engine.run import Run
from optest._engine.settings import Settings


@pytest.mark.parametrize(
    ("backend", "seed", "check", "case"),
    [
        # The whole cotangent of a run of ties overflows, though half of it does not.
        ("numpy", 0, "grad", "cummax/any_axis/float16/lead=1x,n=70001,values=same_sign"),
        # The diagonal of r, whose signs the canonical form fixes, is small beside the rest of it.
        ("numpy", 0, "grad", "qr/stacks/float64/lead=2x,m=2,n=2,values=offset"),
        # Some slopes are near the top of the range, and the reference's phase is too rough for differences.
        ("numpy", 0, "grad", "exp2/any_shape/complex128/lead=2x,n=8193,values=wide"),
        # The errors of a sum of equal terms drift.
        ("numba", 0, "output", "qr/stacks/float64/lead=2x,m=129,n=2,values=constant"),
        ("numba", 2, "output", "qr/stacks/complex128/lead=2x,m=129,n=2,values=constant"),
        # The squares of one row cancel, so that every step spans a pole.
        ("numpy", 2, "grad", "rms_norm/rows/complex128/lead=8193x,n=2,values=large"),
        # Past the border the slope is exactly 0.
        ("numba", 0, "grad", "grid_sample/past_every_integer/float64/padding_mode=border"),
        # A mean taken about the first element loses digits.
        ("numba", 0, "output", "batch_norm/batch_statistics/float64/b=8193,c=2,h=1,w=2"),
    ],
)
def test_a_right_kernel_passes(backend, seed, check, case):
    with Run(Settings(backends=[backend], cases=[case], seed=seed, in_process=True)) as run:
        found = {result.check: result for result in run.results(run.units[0])}
    assert found[check].status == "pass", found[check].message


@pytest.mark.parametrize(("residue", "status"), [(2e-7, "pass"), (1e-3, "fail")])
def test_a_subgradient_of_std_may_add_up_to_a_rounding(residue, status):
    def gradient(dout, x):
        return {"x": np.full_like(x, residue / x.size) * dout}

    backend = backend_of("std", lambda x: np.std(x, dtype=float).astype(x.dtype), gradient)
    case = "std/any_axis/float32/lead=4x,n=33,values=constant"
    (result,) = results(backend, "std", cases=[case], checks=["grad"])
    assert result.status == status, result.message
