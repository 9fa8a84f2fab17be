op: shift_right
alias: bitwise_right_shift
extends: _shift.yaml
doc: >
  x over 2 to the power y, rounded down, broadcast. So the shift is arithmetic in a signed dtype, and a y of the
  dtype's width or more gives -1 for a negative x and otherwise 0. A negative y is unspecified, and is never
  sent.
reference: shifts.py:shift_right
