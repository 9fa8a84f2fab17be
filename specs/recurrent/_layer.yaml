attrs:
  batch_first: {type: bool, default: false}
  reverse: {type: bool, default: false}
accuracy:
  terms: x.shape[2] + h0.shape[1]
  grad_terms: x.shape[0] * x.shape[1] + weight_hh.shape[0]
values: {without: [pos_inf, neg_inf_row, neg_inf_block, nonfinite]}
