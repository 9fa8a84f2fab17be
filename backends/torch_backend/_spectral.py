import warnings

import torch

from optest.backends._adapter import Table

warnings.filterwarnings("ignore", "A window was not provided")  # The spec asks for the rectangular one.

KERNELS: Table = {
    "fft": lambda x, *, n, axis, norm: torch.fft.fft(x, n, axis, norm),
    "ifft": lambda x, *, n, axis, norm: torch.fft.ifft(x, n, axis, norm),
    "rfft": lambda x, *, n, axis, norm: torch.fft.rfft(x, n, axis, norm),
    "irfft": lambda x, *, n, axis, norm: torch.fft.irfft(x, n, axis, norm),
    "stft": lambda x, window, *, n_fft, hop_length, win_length, center, pad_mode, normalized, onesided: (
        torch.stft(
            x,
            n_fft,
            hop_length,
            win_length,
            window,
            center,
            pad_mode,
            normalized,
            onesided,
            return_complex=True,
        )
    ),
}
UNORDERED = ("stft",)
