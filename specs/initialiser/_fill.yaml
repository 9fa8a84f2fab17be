# An initialiser overwrites its one input, whatever was in it, and returns that very object.
inputs:
  x: {alias: tensor}
outputs:
  out: {is: x}
values: {only: [normal, nonfinite]}
