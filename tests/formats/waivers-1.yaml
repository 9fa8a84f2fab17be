# A waiver file with every key. Later versions must go on reading it.
- x-ours: &ours {backend: mine}
  <<: *ours
  op: [sum, mean]
  dtype: fp16
  check: output
  symptom: values
  properties: {n: ">2048, <=70001", values: [same_sign, nan_*], keepdim: True}
  max_budget: 5e1
  reason: accumulates in float16 — see café/README

- <<: *ours
  op: scatter_*
  mode: flaky
  reason: atomics

- {case: "sort/*/n=70001*", mode: skip, reason: hangs the device}
