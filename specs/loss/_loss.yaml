inputs:
  logits: {grad: true, alias: input}
attrs:
  reduction: {type: str, default: mean, choices: [mean, sum, none]}
