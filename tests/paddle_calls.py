"""A call of each of Paddle's op types, as its tests give them, with the conventions that are not ours."""

import numpy as np

import optest
from optest.paddle._table import entries

rng = np.random.default_rng(0)


def f(*shape):
    return np.asarray(rng.normal(size=shape), np.float32)


def p(*shape):
    return rng.uniform(0.1, 0.9, shape).astype(np.float32)


def c(*shape):
    return f(*shape) + 1j * f(*shape)


def i(high, *shape):
    return rng.integers(0, high, shape)


def t(*values):
    return np.array(values, np.int32)


def named(prefix, *arrays):
    return [(f"{prefix}{at}", array) for at, array in enumerate(arrays)]


def call(op_types, grad="X", **arguments):
    """Inputs are arrays or named lists of them. `grad` names those that have a gradient."""

    def is_input(value):
        return isinstance(value, np.ndarray) or (
            isinstance(value, list) and value and isinstance(value[0], tuple)
        )

    inputs = {name: value for name, value in arguments.items() if is_input(value)}
    attrs = {name: value for name, value in arguments.items() if name not in inputs}
    return [(op_type, inputs, attrs, grad.split()) for op_type in op_types.split()]


def declared(op_type, inputs, attrs, backend):
    """A test whose outputs are what the backend gives."""
    test = optest.OpTest()
    vars(test).update(op_type=op_type, inputs=inputs, attrs=attrs, backend=backend)
    test.outputs = dict.fromkeys(entries()[op_type].outputs, np.zeros(1))
    for place in test._get_places():
        arrays, names = test._calc_output(place)
    test.outputs = {
        name: named(name, *one) if isinstance(one, list) else one
        for name, one in zip(names, arrays, strict=True)
    }
    return test


COMPARISONS = "equal not_equal less_than less_equal greater_than greater_equal"
IMAGE, LAST, SAME = f(2, 4, 7, 6), f(2, 7, 6, 4), {"padding_algorithm": "SAME"}
AFFINE, RATE = {"Scale": p(4), "Bias": f(4)}, np.float32([0.1])
MOMENTS = {"Moment1": f(5), "Moment2": p(5), "Beta1Pow": np.float32([0.6]), "Beta2Pow": np.float32([0.9])}
WINDOWS = {"kernel_sizes": [2, 3], "strides": [1, 2], "paddings": [1, 0, 1, 0], "dilations": [2, 1]}
BOXES = np.float32([[0, 0, 4, 4], [0, 1, 4, 4.5], [3, 2, 5, 6]])


def weights(gates):
    """Of two layers in two directions, with three features and two hidden ones."""
    shapes = [(2 * gates, width) for first in (3, 3, 4, 4) for width in (first, 2)] + [(2 * gates,)] * 8
    return {
        "WeightList": named("w", *(f(*shape) / 2 for shape in shapes)),
        "num_layers": 2,
        "is_bidirec": True,
    }


# fmt: off
CALLS = [
    *call("elementwise_add elementwise_mul elementwise_div", "X Y", X=p(2, 3, 4, 5), Y=p(3, 4), axis=1),
    *call("elementwise_pow elementwise_max elementwise_min", "X Y", X=p(2, 3, 4), Y=p(3, 4), axis=1),
    *call("elementwise_sub", "X Y", X=f(2, 1), Y=f(2, 3, 4), axis=0),
    *call("elementwise_mod elementwise_floordiv", "", X=i(40, 3, 4) - 20, Y=i(5, 3) + 1, axis=0),
    *call(f"{COMPARISONS} grad_add", "", X=i(3, 3, 4), Y=i(3, 4)),
    *call("mean assign l1_norm squared_l2_norm relu6 hard_swish swish", X=4 * f(3, 4)),
    *call("mish logsigmoid", X=p(6)),
    *call("isnan_v2 isinf_v2 isfinite_v2", "", X=np.float32([1, np.nan, np.inf])),
    *call("round rint", "", X=4 * f(9)),
    *call("atan2", "X1 X2", X1=f(5), X2=f(5)),
    *call("bitwise_left_shift bitwise_right_shift", "", x=i(99, 5) - 50, y=i(4, 5), is_arithmetic=True),
    *call("sum", "x0 x2", X=named("x", f(2, 3), f(2, 3), f(2, 3))),
    *call("scale", X=f(6), scale=-2.3, bias=0.7),
    *call("scale", X=f(6), ScaleTensor=np.float32([1.5]), bias=0.7, bias_after_scale=False),
    *call("scale", "", X=i(9, 6), scale=-2.3),
    *call("increment", "", X=f(1), step=1.5),
    *call("pow", X=p(6), factor=2.5),
    *call("clip", X=f(9), Min=np.float32([-0.5]), min=0.0, max=0.6),
    *call("cast", X=f(6), in_dtype=5, out_dtype=6),
    *call("gelu", X=f(9), approximate=True),
    *call("leaky_relu elu celu", X=3 * np.sign(f(9)).astype(float) + f(9), alpha=0.3),
    *call("selu", X=3 * np.sign(f(9)) + p(9), scale=1.05, alpha=1.6),
    *call("brelu", X=f(9), t_min=-0.5, t_max=0.6),
    *call("hard_sigmoid", X=3 * f(9), slope=0.2, offset=0.4),
    *call("hard_sigmoid", X=3 * f(9), slope=1 / 6, offset=0.5),
    *call("softplus", X=3 * p(9), beta=2.0, threshold=3.0),
    *call("softshrink", X=f(9), **{"lambda": 0.3}),
    *call("prelu", "X Alpha", X=LAST, Alpha=f(1, 1, 1, 4), mode="channel", data_format="NHWC"),
    *call("prelu", "X Alpha", X=f(2, 3, 4), Alpha=f(1, 3, 4), mode="element"),
    *call("swiglu", "x", x=f(3, 8)),
    *call("masked_fill", "x", x=f(3, 4), mask=f(4) > 0, value=np.float32([2])),
    *call("dropout", "", X=f(3, 3), dropout_prob=0.3, is_test=True),
    *call("reduce_sum reduce_mean reduce_prod reduce_max reduce_min reduce_amax reduce_amin", X=f(2, 3, 4)),
    *call("reduce_sum frobenius_norm", X=f(2, 3, 4), dim=[-1, 1], keep_dim=True),
    *call("reduce_sum", X=f(2, 3), dim=[1], reduce_all=True, in_dtype=5, out_dtype=6),
    *call("reduce_all reduce_any", "", X=f(3, 4) > 0, dim=[]),
    *call("logsumexp", X=f(2, 3, 4), axis=[0, 2], keepdim=True),
    *call("var std", "x", x=f(3, 5), axis=[1], unbiased=True),
    *call("arg_max arg_min", "", X=f(3, 4), axis=0, flatten=True, dtype=2),
    *call("p_norm", X=f(3, 4), porder=3.0, axis=0, keepdim=True),
    *call("dist", "X Y", X=f(3, 4), Y=f(4), p=2.0),
    *call("cumsum", X=f(3, 4), axis=0, exclusive=True, reverse=True),
    *call("logcumsumexp", X=f(3, 4), axis=0, flatten=True, reverse=True),
    *call("cumprod", X=p(3, 4), dim=1, exclusive=True),
    *call("softmax log_softmax", X=f(3, 4), axis=0, use_cudnn=False),
    *call("softmax log_softmax", "", X=f()),
    *call("cummax", "x", x=f(3, 4), axis=1, dtype=3),
    *call("argsort", X=f(3, 4), axis=0, descending=True),
    *call("top_k", X=f(3, 5), k=2),
    *call("top_k_v2", X=f(5, 3), K=t(2), axis=0, largest=False),
    *call("searchsorted", "", SortedSequence=np.float32([1, 2, 2, 5]), Values=np.float32([2, 7]), right=True),
    *call("unique", "", X=i(4, 9), is_sorted=True, return_index=True, return_inverse=True,
          return_counts=True),
    *call("segment_pool", X=f(5, 3), SegmentIds=np.array([0, 0, 1, 2, 2]), pooltype="MAX"),
    *call("reshape2", X=f(2, 3, 4), shape=[0, -1]),
    *call("reshape2", X=f(2, 6), ShapeTensor=named("s", t(3), t(-1)), shape=[-1, -1]),
    *call("squeeze2", X=f(1, 3, 1, 2), axes=[-2, 1]),
    *call("unsqueeze2", X=f(3, 2), axes=[0, -1, 1]),
    *call("flatten_contiguous_range", X=IMAGE, start_axis=1, stop_axis=-2),
    *call("flatten2", X=IMAGE, axis=3),
    *call("transpose2 transpose", X=f(2, 3, 4), axis=[2, 0, 1], data_format="AnyLayout", use_mkldnn=False),
    *call("concat", "x1", X=named("x", f(2, 1), f(2, 3)), AxisTensor=t(1)),
    *call("stack meshgrid", "x0 x1", X=named("x", f(3), f(3))),
    *call("split", X=f(2, 6), sections=[1, -1, 2], axis=1),
    *call("split", X=f(6, 2), num=3),
    *call("unbind", X=f(2, 3), axis=1),
    *call("unstack", X=f(2, 3), axis=-1, num=3),
    *call("slice", "Input", Input=IMAGE, axes=[1, 3], starts=[2, -4], ends=[3, 99], decrease_axis=[1],
          infer_flags=[1, 1]),
    *call("strided_slice", "Input", Input=IMAGE, axes=[1, 2], StartsTensor=t(3, 0), ends=[0, 7],
          strides=[-1, 3],
          infer_flags=[-1, -1]),
    *call("set_value", "", Input=f(4, 5), ValueTensor=f(2), axes=[1], starts=[1], ends=[5], steps=[2]),
    *call("tile", X=f(2, 3), repeat_times_tensor=named("n", t(2), t(1), t(2)), repeat_times=[-1, -1, -1]),
    *call("expand", X=f(2, 3), expand_times=[2, 1]),
    *call("expand_v2", X=f(3, 1), shape=[2, -1, 4]),
    *call("expand_as_v2", X=f(3, 1), target_shape=[2, 3, 4]),
    *call("flip reverse", X=f(2, 3, 4), axis=[0, -1]),
    *call("roll", X=f(3, 4), shifts=[5], axis=[]),
    *call("repeat_interleave", X=f(2, 3), RepeatsTensor=t(2, 0, 1), dim=1),
    *call("pad", X=f(2, 3), paddings=[0, 1, 2, 0], pad_value=0.1),
    *call("pad3d", X=f(1, 3, 4, 5, 2), paddings=[1, 2, 0, 1, 2, 0], mode="reflect", data_format="NDHWC"),
    *call("tril_triu", X=f(4, 5), diagonal=1, lower=True),
    *call("diagonal", "Input", Input=f(3, 4, 2), offset=1),
    *call("pixel_shuffle", X=LAST, upscale_factor=2, data_format="NHWC"),
    *call("pixel_unshuffle", X=f(1, 4, 6, 2), downscale_factor=2, data_format="NHWC"),
    *call("gather", X=f(3, 5), Index=t(4, 0, 4), Axis=t(1)),
    *call("index_select", X=f(3, 5), Index=t(4, 0), dim=1),
    *call("gather_nd", X=f(3, 4, 2), Index=np.array([[2, -1], [0, 1]])),
    *call("index_sample", X=f(3, 5), Index=i(5, 3, 2)),
    *call("take_along_axis", "Input", Input=f(3, 5), Index=i(3, 2, 4), Axis=0),
    *call("put_along_axis", "Input Value", Input=f(3, 4), Index=i(3, 2, 4), Value=f(2, 4), Axis=0,
          Reduce="add"),
    *call("scatter", "X Updates", X=f(4, 3), Ids=t(2, 0), Updates=f(2, 3)),
    *call("scatter", "Updates", X=f(4, 3), Ids=t(2, 2, 0), Updates=f(3, 3), overwrite=False),
    *call("scatter_nd_add", "X Updates", X=f(3, 4, 2), Index=i(3, 5, 2), Updates=f(5, 2)),
    *call("index_add", "X AddValue", X=f(3, 4), Index=t(1, 1, 3), AddValue=f(3, 3), axis=1),
    *call("index_put", "", x=f(3, 4), indices=named("at", i(3, 5), i(4, 5)), value=f(5), accumulate=True),
    *call("masked_select", X=f(3, 4), Mask=f(3, 4) > 0),
    *call("where_index", "", Condition=f(3, 4) > 0),
    *call("one_hot_v2", "", X=i(4, 5), depth_tensor=t(4)),
    *call("lookup_table_v2 lookup_table", "W", W=f(4, 3), Ids=i(4, 9, 1), padding_idx=2, is_sparse=False),
    *call("matmul_v2", "X Y", X=f(2, 4, 3), Y=f(5, 4), trans_x=True, trans_y=True),
    *call("matmul_v2", "", X=f(4), Y=f(2, 5, 4), trans_x=True, trans_y=True),
    *call("matmul", "X Y", X=f(4, 3), Y=f(4, 5), transpose_X=True, alpha=0.5),
    *call("bmm", "X Y", X=f(2, 3, 4), Y=f(2, 4, 5)),
    *call("mul", "X Y", X=f(2, 3, 4), Y=f(2, 2, 5), x_num_col_dims=2, y_num_col_dims=2),
    *call("mv", "X Vec", X=f(3, 4), Vec=f(4)),
    *call("dot", "X Y", X=f(3, 4), Y=f(3, 4)),
    *call("addmm", "Input X Y", Input=f(3, 5), X=f(3, 4), Y=f(4, 5), Alpha=0.3, Beta=2.0),
    *call("fc", "", Input=f(2, 3, 2), W=f(6, 4), Bias=f(4), activation_type="relu"),
    *call("linear_v2", "input weight", input=f(2, 3), weight=f(3, 4), bias=f(4)),
    *call("inverse determinant", "Input", Input=f(2, 3, 3) + np.float32(3 * np.eye(3))),
    *call("triangular_solve", "X Y", X=p(3, 3) + 1, Y=f(3, 2), upper=True, transpose=True),
    *call("svd", "", X=f(4, 3)),
    *call("eigh", "", X=c(3, 3) * np.float32(1 - np.eye(3)), UPLO="U"),
    *(one for forward in (True, False) for one in (
        *call("fft_c2c fft_c2r", X=c(3, 4), axes=[0, 1], normalization="forward", forward=forward),
        *call("fft_r2c", X=f(3, 4), axes=[0, 1], normalization="forward", forward=forward, onesided=True),
    )),
    *call("stft", X=f(2, 20), Window=p(8), n_fft=8, hop_length=3, normalized=True, onesided=True),
    *call("flash_attn", "q k v", q=f(2, 3, 2, 8), k=f(2, 5, 2, 8), v=f(2, 5, 2, 8), causal=True),
    *call("flash_attn_unpadded", "q", q=f(5, 2, 8), k=f(6, 2, 8), v=f(6, 2, 8), cu_seqlens_q=t(0, 2, 5),
          cu_seqlens_k=t(0, 3, 6), max_seqlen_q=3, max_seqlen_k=3, scale=0.3),
    *call("rnn", "", Input=f(5, 2, 3), PreState=named("h", f(4, 2, 2), f(4, 2, 2)), mode="LSTM", input_size=3,
          hidden_size=2, **weights(4)),
    *call("rnn", "", Input=f(5, 2, 3), PreState=named("h", f(4, 2, 2)), mode="GRU",
          input_size=3, hidden_size=2,
          **weights(3)),
    *call("conv2d", "Input Filter", Input=LAST, Filter=f(2, 4, 3, 2), paddings=[0, 1, 2, 0],
          data_format="NHWC"),
    *call("conv2d", "Input", Input=IMAGE, Filter=f(2, 4, 3, 3), strides=[2, 2], dilations=[2, 2], **SAME),
    *call("depthwise_conv2d", "Filter", Input=IMAGE, Filter=f(4, 1, 3, 3), groups=4,
          padding_algorithm="VALID"),
    *call("conv3d", "Input", Input=f(1, 2, 3, 4, 4), Filter=f(2, 2, 2, 2, 3), paddings=[1, 0, 0, 1, 1, 1]),
    *call("conv2d_transpose", "Input Filter", Input=LAST, Filter=f(4, 2, 3, 3), strides=[2, 2],
          paddings=[1, 0, 0, 2], output_padding=[1, 0], data_format="NHWC"),
    *call("conv2d_transpose", "Input", Input=IMAGE, Filter=f(4, 2, 3, 3), strides=[2, 2],
          output_size=[16, 13]),
    *call("depthwise_conv2d_transpose", "", Input=IMAGE, Filter=f(4, 1, 3, 3), groups=4, strides=[2, 1],
          **SAME),
    *call("pool2d", X=LAST, ksize=[3, 2], strides=[2, 2], pooling_type="max", data_format="NHWC", **SAME),
    *call("pool2d", X=IMAGE, ksize=[3, 3], strides=[2, 2], paddings=[1, 1], pooling_type="avg",
          ceil_mode=True,
          exclusive=False),
    *call("pool2d", X=IMAGE, ksize=[3, 4], pooling_type="avg", adaptive=True),
    *call("pool2d", X=IMAGE, ksize=[2, 2], paddings=[1, 1], pooling_type="max", global_pooling=True),
    *call("pool3d", X=f(1, 2, 4, 4, 6), ksize=[2, 1, 3], pooling_type="avg", adaptive=True),
    *call("max_pool2d_with_index", X=IMAGE, ksize=[3, 2], strides=[2, 2], paddings=[1, 0]),
    *call("unfold", X=IMAGE, **WINDOWS),
    *call("fold", X=f(2, 12, 14), output_sizes=[7, 6], **WINDOWS),
    *call("bilinear_interp bilinear_interp_v2", X=IMAGE, interp_method="bilinear", out_h=4, out_w=9),
    *call("bilinear_interp_v2", X=LAST, interp_method="bilinear", scale=[1.5, 0.7], align_corners=False,
          align_mode=0, data_layout="NHWC"),
    *call("nearest_interp nearest_interp_v2", X=IMAGE, interp_method="nearest", OutSize=t(3, 8),
          out_h=1, out_w=1,
          align_corners=False),
    *call("bicubic_interp bicubic_interp_v2", X=IMAGE, interp_method="bicubic",
          SizeTensor=named("n", t(5), t(8))),
    *call("linear_interp linear_interp_v2", X=f(2, 3, 5), interp_method="linear", out_w=8),
    *call("grid_sampler", "X Grid", X=IMAGE, Grid=p(2, 3, 3, 2)),
    *call("roi_align", X=IMAGE, ROIs=BOXES, RoisNum=t(1, 2), pooled_height=2, pooled_width=3,
          sampling_ratio=2),
    *call("nms", "", Boxes=BOXES, iou_threshold=0.5),
    *call("layer_norm", "X Scale Bias", X=f(3, 2, 2), begin_norm_axis=1, **AFFINE),
    *call("rms_norm", "x scale", x=f(3, 4), scale=p(4), normalized_shape=[4]),
    *call("fused_rms_norm_ext", "x", x=f(3, 4), scale=p(4), epsilon=1e-5),
    *call("fused_rotary_position_embedding", "q", q=f(2, 5, 3, 4), k=f(2, 5, 1, 4), sin=p(5, 2).repeat(2, 1),
          cos=p(5, 2).repeat(2, 1)),
    *call("clip_by_norm", "", X=f(3, 4), max_norm=0.7),
    *call("quantize_linear", "", X=f(3, 4), Scale=p(4) + 1, ZeroPoint=np.zeros(4, "int32"), quant_axis=1),
    *call("dequantize_linear", "", X=np.float32(i(99, 3, 4)), Scale=p(1), ZeroPoint=t(0), quant_axis=-1),
    *call("norm", X=f(3, 4), axis=0, epsilon=0.1),
    *call("group_norm", "X Scale", X=LAST, groups=2, data_layout="NHWC", **AFFINE),
    *call("instance_norm", "X Scale Bias", X=IMAGE, **AFFINE),
    *call("batch_norm", "X Scale Bias", X=LAST, Mean=f(4), Variance=p(4), data_layout="NHWC", **AFFINE),
    *call("batch_norm", "", X=IMAGE, Mean=f(4), Variance=p(4), is_test=True, **AFFINE),
    *call("softmax_with_cross_entropy", "Logits", Logits=f(3, 4, 2), Label=i(4, 3, 1, 2),
          axis=1, ignore_index=2),
    *call("softmax_with_cross_entropy", "Logits", Logits=f(3, 2), Label=np.float32([[0.25, 0.75]] * 3),
          soft_label=True),
    *call("cross_entropy cross_entropy2", X=p(3, 4), Label=i(4, 3, 1)),
    *call("nll_loss", X=f(5, 3), Label=i(3, 5), Weight=p(3), ignore_index=1),
    *call("bce_loss", X=p(6), Label=p(6)),
    *call("sigmoid_cross_entropy_with_logits", X=f(9), Label=np.float32(i(3, 9) - 1), ignore_index=-1,
          normalize=True),
    *call("huber_loss", "X Y", X=f(6, 1), Y=f(6, 1), delta=0.7),
    *call("kldiv_loss", X=f(3, 4), Target=f(3, 4) / 4, reduction="batchmean"),
    *call("warpctc", "Logits", Logits=f(6, 2, 4), Label=np.int32([[1, 2], [3, 1]]),
          LogitsLength=np.array([6, 5]),
          LabelLength=np.array([2, 1])),
    *call("fill_constant", "", ShapeTensorList=named("n", t(2), t(3)), shape=[-1, -1], dtype=3,
          str_value="7"),
    *call("fill_any_like", "", X=f(2, 3), value=2.5, dtype=6),
    *call("fill_any", "", X=f(2, 3), value=0.1),
    *call("fill_constant_batch_size_like", "", Input=f(4, 5), shape=[2, 3], input_dim_idx=1, value=1.5),
    *call("assign_value", "", shape=[2, 1], dtype=2, values=[3, 4]),
    *call("eye", "", num_rows=3, num_columns=4, dtype=2),
    *call("range", "", Start=t(9), End=t(0), Step=t(-2)),
    *call("linspace", "", Start=np.float32([1]), Stop=np.float32([2]), Num=t(5), dtype=5),
    *call("uniform_random gaussian_random truncated_gaussian_random", "", shape=[40, 50], seed=1),
    *call("uniform_random_inplace gaussian_inplace", "", X=f(40, 50)),
    *call("randint", "", low=-3, high=4, shape=[40, 50]),
    *call("randperm", "", n=50, dtype=5),
    *call("sgd", "", Param=f(5), Grad=f(5), LearningRate=RATE),
    *call("momentum", "", Param=f(5), Grad=f(5), Velocity=f(5), LearningRate=RATE, mu=0.8, use_nesterov=True,
          regularization_method="l2_decay", regularization_coeff=0.2),
    *call("adam", "", Param=f(5), Grad=f(5), LearningRate=RATE, epsilon=0.1, **MOMENTS),
    *call("adamw", "", Param=f(5), Grad=f(5), LearningRate=RATE, with_decay=True, **MOMENTS),
]
# fmt: on
