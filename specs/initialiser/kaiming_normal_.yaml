op: kaiming_normal_
extends: _kaiming.yaml
doc: >
  Fills x from a normal distribution with mean 0 and standard deviation gain / √fan,
  with the gain of nonlinearity at slope a, and the fan that mode picks.
law: laws.py:kaiming_normal_
