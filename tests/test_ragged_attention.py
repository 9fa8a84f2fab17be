"""Faults from public reports on attention kernels, each planted in a twin that passes."""

import numpy as np
import pytest
from planting import assert_passes, backend_of, first_failure

import optest

LOWEST = np.float32(-np.inf)


def softmax_times(scores, v):
    """On [heads, queries, keys] and [keys, heads, width]. A row of hidden keys gives zeros."""
    top = scores.max(2, keepdims=True, initial=LOWEST)
    powers = np.exp(scores - np.where(top == LOWEST, 0, top))
    return np.einsum("hqk,khd->qhd", powers / np.maximum(powers.sum(2, keepdims=True), 1), v)


class Paged:
    """It reads whole pages, and then masks the slots past the end."""

    def pages(self, row, length, cache):
        return row[: -(-length // cache.shape[1])]

    def tokens(self, length, page_size):
        return length

    def masked_scores(self, scores, is_token):
        return np.where(is_token, scores, LOWEST)

    def masked_values(self, v, is_token):
        return np.where(is_token, v, 0)

    def heads(self, count, shared):
        return np.arange(count) * shared // count

    def mixed(self, scores, v):
        return softmax_times(scores, v)

    def __call__(self, q, k_cache, v_cache, block_table, lengths, *, scale):
        out = np.empty((*q.shape[:2], v_cache.shape[3]), q.dtype)
        heads = self.heads(q.shape[1], k_cache.shape[2])
        for row, length in enumerate(lengths):
            pages = self.pages(block_table[row], length, k_cache)
            k, v = (
                x[pages].reshape(-1, *x.shape[2:])[:, heads].astype(np.float32) for x in (k_cache, v_cache)
            )
            is_token = np.arange(len(k)) < self.tokens(length, k_cache.shape[1])
            scores = np.einsum("hd,khd->hk", q[row].astype(np.float32), k) * (scale or q.shape[2] ** -0.5)
            masked = (
                self.masked_scores(scores, is_token)[:, None],
                self.masked_values(v, is_token[:, None, None]),
            )
            out[row] = self.mixed(*masked)[0]
        return out


class MultipliesUnusedSlotsByZero(Paged):
    def masked_values(self, v, is_token):
        return v


class ClearsNanButNotInfinity(Paged):
    def masked_values(self, v, is_token):
        return np.where(~is_token & np.isnan(v), 0, v)


class ClearsNanInTokensToo(Paged):
    def masked_values(self, v, is_token):
        return np.nan_to_num(v)


class AddsItsMask(Paged):
    def masked_scores(self, scores, is_token):
        return scores + np.where(is_token, 0, LOWEST)


class MasksWithLargeNumber(Paged):
    def masked_scores(self, scores, is_token):
        return np.where(is_token, scores, -5e4)


class ReadsTheWholeRowOfTheTable(Paged):
    def pages(self, row, length, cache):
        return row


class SortsItsPages(Paged):
    def pages(self, row, length, cache):
        return np.sort(super().pages(row, length, cache))


class TakesPageZeroForPadding(Paged):
    def pages(self, row, length, cache):
        return (used := super().pages(row, length, cache))[used != 0]


class LosesAFullLastPage(Paged):
    def tokens(self, length, page_size):
        return length if length % page_size else length - page_size


class StopsAfterFourParts(Paged):
    def tokens(self, length, page_size):
        return min(length, 4 * 512)


class DealsHeadsInTurn(Paged):
    def heads(self, count, shared):
        return np.arange(count) % shared


class DividesByAnEmptySum(Paged):
    def mixed(self, scores, v):
        return softmax_times(scores, v) * (1 if len(v) else np.nan)


class Varlen:
    def diagonal(self, queries, keys):
        return keys - queries

    def lengths(self, q, k):
        return zip(q.lengths, k.lengths, strict=True)

    def overreach(self):
        """The keys of the next sequence that a tile takes in, and masks."""
        return 0

    def mixed(self, scores, v):
        return softmax_times(scores, v)

    def __call__(self, q, k, v, *, causal, scale):
        out, row, key = np.zeros((*q.data.shape[:2], v.data.shape[2]), q.data.dtype), 0, 0
        for queries, keys in self.lengths(q, k):
            spans = (q, row, queries), (k, key, keys + self.overreach()), (v, key, keys + self.overreach())
            qs, ks, vs = (
                x.data[at : at + count].astype(np.float32).repeat(out.shape[1] // x.data.shape[1], 1)
                for x, at, count in spans
            )
            is_seen = np.tri(queries, len(ks), self.diagonal(queries, keys) if causal else keys, bool)
            scores = np.einsum("qhd,khd->hqk", qs, ks) * (scale or qs.shape[2] ** -0.5)
            is_seen[:, keys:] = False
            out[row : row + queries] = self.mixed(np.where(is_seen, scores, LOWEST), vs)
            row, key = row + queries, key + keys
        return optest.Ragged(out, q.lengths)


class AlignsTopLeft(Varlen):
    def diagonal(self, queries, keys):
        return 0


class ClampsTheDiagonal(Varlen):
    def diagonal(self, queries, keys):
        return max(keys - queries, 0)


class SkipsKeysWithoutQueries(Varlen):
    def lengths(self, q, k):
        return [pair for pair in super().lengths(q, k) if pair[0]]


class TakesEqualTotalsForSelfAttention(Varlen):
    def lengths(self, q, k):
        return super().lengths(q, q if len(q.data) == len(k.data) else k)


class TakesAsManyTokensAsSequencesForDecoding(Varlen):
    def lengths(self, q, k):
        return [(1, keys) for keys in k.lengths] if len(q.data) == len(q.lengths) else super().lengths(q, k)


class ReadsIntoTheNextSequence(Varlen):
    def overreach(self):
        return 16


class GivesNanWithoutAKey(Varlen):
    def mixed(self, scores, v):
        return np.where(np.isneginf(scores).all(2).T[..., None], np.nan, softmax_times(scores, v))


OPS = {Paged: "paged_attention", Varlen: "varlen_attention"}


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
@pytest.mark.parametrize("twin", OPS)
def test_a_twin_passes(twin, dtype):
    assert_passes(backend_of(OPS[twin], twin()), OPS[twin], dtype, effort="quick")


@pytest.mark.parametrize("fault", [*Paged.__subclasses__(), *Varlen.__subclasses__()])
def test_a_fault_fails_even_at_quick_effort(fault):
    op = OPS[fault.__base__]
    symptom = "IndexError" if fault is ReadsTheWholeRowOfTheTable else "values"
    assert first_failure(backend_of(op, fault()), op, "bfloat16", effort="quick").symptom == symptom


def test_a_kernel_for_finite_data_is_still_checked():
    backend = backend_of("paged_attention", MultipliesUnusedSlotsByZero(), finite_only=True)
    found = assert_passes(backend, "paged_attention", effort="quick")
    assert {one.status for one in found if "/poisoned" in one.case} == {"unsupported"}


def test_gradients_that_no_query_reaches_must_be_written():
    numpy = optest.load_backend("numpy")

    def gradient(dout, q, k, v, *, causal, scale):
        gradients = numpy.call_grad("varlen_attention", dout, q, k, v, causal=causal, scale=scale)
        gradients["k"].data[np.repeat(np.array(q.lengths, int), np.array(k.lengths, int)) == 0] = 1e-3
        return gradients

    backend = backend_of("varlen_attention", Varlen(), gradient)
    failure = first_failure(backend, "varlen_attention", effort="quick", checks=("grad",))
    assert failure.tensor == "k" and ("empty_sequences" in failure.case or failure.properties["n"] == 0)
