attrs:
  block_size: {type: int, default: 32, try: [16, 128]}
  axis: {type: int, default: -1, alias: dim}
accuracy: {exact: true}
