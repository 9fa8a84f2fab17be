"""Paddle's own ops and autograd, in eager mode."""

import os as _os
import warnings as _warnings

from optest.backends._adapter import require_extra as _require_extra

_require_extra("paddle", "paddle")
_os.environ.setdefault("GLOG_minloglevel", "2")  # Errors only.
_warnings.filterwarnings("ignore", "No ccache found")  # Said on import, though nothing is compiled.

from optest.backends.paddle_backend._backend import PaddleBackend  # noqa: E402

__all__ = ["PaddleBackend", "backend"]

backend = PaddleBackend("paddle", all_dtypes=True)
