inputs:
  x: {grad: true, alias: input}
