"""AR(1) errors seen through measurement noise: V = (1 - w) AR(1) + w I, by the Kalman filter."""

import numpy as np

from ecots.numerics.arrays import Floats

_ROWS_AT_ONCE = 64


def noisy_grams(columns: Floats, gaps: Floats, rhos: Floats, noise_shares: Floats) -> tuple[Floats, Floats]:
    """Z' V^-1 Z and log |V| for each pair of rho and w, stacked on the first axis.

    All pairs are filtered together, so the rows are passed over once.
    """
    rows, width = columns.shape
    gaps = np.concatenate([[np.inf], gaps])
    grams = np.zeros((len(rhos), width, width))
    log_determinants = np.zeros(len(rhos))
    signal = np.zeros((len(rhos), width))
    signal_variance = np.zeros(len(rhos))
    for start in range(0, rows, _ROWS_AT_ONCE):
        carried = rhos ** gaps[start : start + _ROWS_AT_ONCE, None]
        squared = carried**2
        renewed = (1 - noise_shares) * (1 - squared)
        variances = np.empty_like(carried)
        surprises = np.empty((len(carried), len(rhos), width))
        for row, surprise in enumerate(surprises):
            predicted_variance = squared[row] * signal_variance + renewed[row]
            variances[row] = predicted_variance + noise_shares
            gain = predicted_variance / variances[row]
            signal *= carried[row, :, None]
            np.subtract(columns[start + row], signal, out=surprise)
            signal += gain[:, None] * surprise
            signal_variance = gain * noise_shares
        surprises /= np.sqrt(variances)[:, :, None]
        by_pair = surprises.transpose(1, 0, 2)
        grams += by_pair.transpose(0, 2, 1) @ by_pair
        log_determinants += np.log(variances).sum(axis=0)
    return grams, log_determinants
