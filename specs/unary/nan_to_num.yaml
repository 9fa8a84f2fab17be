op: nan_to_num
extends: _unary.yaml
doc: >
  x with nan in place of NaN, posinf in place of inf and neginf in place of -inf. If None, the last two are the
  largest and the lowest finite number of x's dtype. The gradient is the cotangent where x is finite, and 0
  where it was replaced.
reference: unary.py:nan_to_num
grad_reference: unary.py:nan_to_num_grad
attrs:
  nan: {type: float, default: 0, try: [-1.5]}
  posinf: {type: float, default: null, try: [100, 0]}
  neginf: {type: float, default: null, try: [-7.25, 0]}
accuracy: {exact: true}
make: ../logic/logic.py:half_special
