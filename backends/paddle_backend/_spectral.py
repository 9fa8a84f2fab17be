import paddle

from optest.backends._adapter import Table, unsupported_if


def _stft(
    x: paddle.Tensor,
    window: paddle.Tensor | None,
    *,
    n_fft: int,
    hop_length: int | None,
    win_length: int | None,
    center: bool,
    pad_mode: str,
    normalized: bool,
    onesided: bool,
) -> paddle.Tensor:
    unsupported_if(
        center and x.ndim > 0 and x.shape[-1] < n_fft, "a frame must fit the signal before padding"
    )
    return paddle.signal.stft(
        x, n_fft, hop_length, win_length, window, center, pad_mode, normalized, onesided
    )


KERNELS: Table = {
    "fft": lambda x, *, n, axis, norm: paddle.fft.fft(x, n, axis, norm),
    "ifft": lambda x, *, n, axis, norm: paddle.fft.ifft(x, n, axis, norm),
    "rfft": lambda x, *, n, axis, norm: paddle.fft.rfft(x, n, axis, norm),
    "irfft": lambda x, *, n, axis, norm: paddle.fft.irfft(x, n, axis, norm),
    "stft": _stft,
}
