op: sgd_
doc: >
  One step of stochastic gradient descent, as PyTorch takes it. With g = grad + weight_decay * param, momentum_buffer
  becomes momentum * momentum_buffer + (1 - dampening) * g; on the first_step it becomes g, whatever it held. param
  then loses lr * momentum_buffer, or with nesterov lr * (g + momentum * momentum_buffer). If momentum is 0, param loses
  lr * g, and the buffer is left as it is. nesterov needs momentum, and no dampening. It overwrites and returns param
  and momentum_buffer, and leaves grad as it is. Only grad may hold NaN or infinity.
dtypes: [float16, bfloat16, float32, float64, complex64, complex128]
inputs:
  param: {mutates: true, special: false}
  grad: {}
  momentum_buffer: {mutates: true, special: false, alias: velocity}
attrs:
  lr: {type: float, try: [0.3, 1e-3]}
  momentum: {type: float, try: [0.9, 0.6, 0]}
  dampening: {type: float, default: 0, try: [0.3]}
  weight_decay: {type: float, default: 0, try: [0.2]}
  nesterov: {type: bool, default: false}
  first_step: {type: bool, default: false}
outputs:
  param: {is: param}
  momentum_buffer: {is: momentum_buffer}
reference: descent.py:sgd_
accuracy: {terms: 2}
where: not nesterov or (momentum > 0 and dampening == 0)
x-tensors: &tensors {param: [5, 13], grad: [5, 13], momentum_buffer: [5, 13]}
cases:
  - name: any_shape
    inputs: {param: [...], grad: [...], momentum_buffer: [...]}
  - {name: damped, inputs: *tensors, attrs: {dampening: 0.3, weight_decay: 0.2}, sweep: {first_step: [false, true]}}
  - {name: looking_ahead, inputs: *tensors, attrs: {nesterov: true, weight_decay: 0.2}, sweep: {first_step: [false, true]}}
  - {name: no_momentum, inputs: *tensors, attrs: {momentum: 0, dampening: 0.3, weight_decay: 0.2}}
errors:
  - {name: unequal_shapes, inputs: {param: [3], grad: [4], momentum_buffer: [3]}}
  - {name: damped_nesterov, inputs: *tensors, attrs: {nesterov: true, dampening: 0.3}, may_accept: true}
bench:
  - {name: layer, inputs: {param: [2048, 2048], grad: [2048, 2048], momentum_buffer: [2048, 2048]}}
