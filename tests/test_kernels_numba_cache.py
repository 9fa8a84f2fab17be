"""Numba compiles only what is run, and only once."""

import os
import subprocess
import sys

PROGRAM = """
import numpy as np
from optest.backends.numba_backend import backend
for dtype in ("float16", "float32", "float64"):
    x = np.ones((4, 6), dtype)
    for view in (x, x.T, x[::-1, ::2], np.broadcast_to(x[0], (2, 6))):
        assert backend._registered["relu", "forward"].function(view).dtype == dtype
"""


def cache_events(folder):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder), "NUMBA_DEBUG_CACHE": "1"}
    log = subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment, text=True)
    return log.count("data saved"), log.count("data loaded")


def test_one_op_compiles_two_loops_whatever_the_layout_and_a_second_run_none(tmp_path):
    assert cache_events(tmp_path) == (2, 0)
    assert cache_events(tmp_path) == (0, 2)
