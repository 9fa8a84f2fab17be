op: angle
extends: _parts.yaml
doc: >
  The phase of x in radians, atan2(imag, real), in the real dtype of its precision. It lies in [-pi, pi], and on
  the negative axis has the sign of the imaginary zero. Real x gives 0 or pi, and NaN for NaN. The phase of a zero
  may be 0, or what atan2 makes of its signs.
reference: parts.py:angle
