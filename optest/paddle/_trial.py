"""A test's declaration on one backend, for one check."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from optest._backend.api import Backend
from optest._backend.direct import target_of
from optest._base.errors import Unsupported
from optest._base.operands import arrays_of
from optest.paddle._declaration import Declaration
from optest.paddle._steps import Steps


class Trial:
    """Checks of it raise AssertionError for what is wrong, and Unsupported for what cannot be run."""

    def __init__(self, backend: Backend, test: Any, is_judged: bool) -> None:
        parts = (getattr(test, name, None) or {} for name in ("inputs", "attrs", "outputs"))
        self.declared = Declaration(target_of(backend)[1], test.op_type, *parts)
        self.name, self._operators = backend.name, getattr(backend, "operators", None) or ()
        # The table moves data on the host and composes ops, so it may miss the kernel that the test is for.
        self.has_operator = self.declared.is_paddles and test.op_type in self._operators
        self.operator = f"Paddle's own {test.op_type}"
        self.on = Steps(backend, is_judged, self.declared.is_paddles, may_use_host=self.has_operator)

    def operate(
        self,
        results: Mapping[str, Any],
        dout: Mapping[str, np.ndarray] | None = None,
        needs: Sequence[str] = (),
        tracked: Sequence[str] = (),
    ) -> dict[str, np.ndarray]:
        """By label, the operator's counterparts of the results or, given `dout`, its gradients."""
        __tracebackhide__ = True
        declared, wanted = self.declared, needs if dout else list(arrays_of(results))
        outputs = declared.outputs | dict(results)
        sizes = {name: len(one) if isinstance(one, list) else None for name, one in outputs.items()}
        operators: Any = self._operators
        call = declared.op_type, declared.host_inputs(), declared.reading.paddles_attrs, sizes
        try:
            got = operators.run(*call, wanted, dout, tracked)
        except Unsupported:
            raise
        except Exception as error:
            raise AssertionError(
                f"{self.name}: {self.operator} raised {type(error).__name__}: {error}"
            ) from None
        return dict(zip(wanted, got, strict=True))
