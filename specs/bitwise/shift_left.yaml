op: shift_left
alias: bitwise_left_shift
extends: _shift.yaml
doc: >
  x times 2 to the power y, broadcast. Bits that leave the dtype are lost, so a y of its width or more gives 0.
  A negative y is unspecified, and is never sent.
reference: shifts.py:shift_left
