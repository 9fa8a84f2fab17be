"""A factor that a kernel works out and rounds is no bias, even where its products all round one way."""

import ml_dtypes
import numpy as np
from planting import backend_of, results

CASE = "clip_grad_norm_/three_arrays/bfloat16/lead=1x,n=32769,max_norm={}"


def symptoms(factor_dtype, store, max_norms):
    def clip_grad_norm_(grads, *, max_norm, norm_type):
        total = np.sqrt(sum(np.square(grad.astype(float)).sum() for grad in grads)).astype(factor_dtype)
        for grad in grads:
            grad[...] = store(grad.astype(np.float32) * (max_norm / total).astype(total.dtype))
        return np.asarray(total, ml_dtypes.bfloat16)

    backend, cases = backend_of("clip_grad_norm_", clip_grad_norm_), tuple(map(CASE.format, max_norms))
    return [result.symptom for result in results(backend, "clip_grad_norm_", "bfloat16", cases=cases)]


def test_a_rounded_factor_near_a_power_of_two_is_no_bias():
    max_norms = [0.7, *(thousandths / 1000 for thousandths in range(701, 716))]  # The factor is about 2^-8.
    assert symptoms(ml_dtypes.bfloat16, lambda products: products, max_norms) == [None] * len(max_norms)


def test_truncating_the_products_is():
    def truncated(products):
        return (products.view(np.uint32) >> 16 << 16).view(np.float32)

    assert symptoms(np.float32, truncated, [1.0]) == ["biased"]
