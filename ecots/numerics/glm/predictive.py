"""The distribution of a fitted response, for prediction intervals and for residuals on a normal scale.

A randomised quantile residual is the normal quantile of u, drawn evenly from F(y - 1) to F(y) (Dunn and Smyth
1996).
"""

import numpy as np
from scipy.special import bdtr, betainc, expit, gammainc, logit, ndtri, pdtr, stdtrit

from ecots.numerics.arrays import Floats
from ecots.numerics.glm.baseline import Baseline

_NODES = ndtri((np.arange(81) + 0.5) / 81)


def _below(fit: Baseline, value: Floats, mean: Floats) -> Floats:
    """The chance of no more than `value`, for a count or a gamma response."""
    if shape := fit.spread.get("shape"):
        return np.asarray(gammainc(shape, value * shape / mean))
    count, theta = np.floor(value), fit.spread.get("theta", np.inf)
    if fit.data.family == "binomial":
        chance = bdtr(count, fit.data.trials.astype(int), mean)
    else:
        chance = pdtr(count, mean) if theta > 1e8 else betainc(theta, count + 1, theta / (theta + mean))
    return np.where(value < 0, 0, chance)


def prediction_interval(
    fit: Baseline, expected: Floats, variance: Floats, df: int, relative: Floats | float = 1
) -> Floats:
    """Lower and upper 95% limits, given the linear predictor's variance. A new row has the average weight.

    A Gaussian error has `relative` times the fitted variance.
    """
    family = fit.data.family
    sides = stdtrit(df, 0.975) * np.array([[-1], [1]])
    if family == "gaussian":
        noise = relative * fit.spread["sd"] ** 2 * fit.sample_size / fit.residual_df
        return np.asarray(expected + sides * np.sqrt(variance + noise / fit.data.weights.mean()))
    if family in ("binomial", "cox"):
        link, inverse = (np.log, np.exp) if family == "cox" else (logit, expit)
        return np.asarray(inverse(link(expected) + sides * np.sqrt(variance)))
    # Quantiles of the mixture over each row's possible means, by bisection.
    means = expected[:, None] * np.exp(np.sqrt(variance)[:, None] * _NODES)
    # No positive variable exceeds 50 times its mean more than once in 50.
    low, high = np.zeros((2, len(means))), 50 * means.max(axis=1) + 1
    for _ in range(40):
        middle = (low + high) / 2
        is_short = _below(fit, middle[..., None], means).mean(axis=2) < [[0.025], [0.975]]
        low = np.where(is_short, middle, low)
        high = np.where(is_short, high, middle)
    return np.asarray(high if family == "gamma" else np.floor(high))


def normal_residuals(fit: Baseline) -> Floats:
    """Standard normal, up to scale, if the model is right: randomised quantile residuals for counts."""
    data, fitted = fit.data, fit.fitted
    if data.family == "gaussian":
        return (data.response - fitted) * np.sqrt(data.weights)
    if data.family == "cox":
        # The chance of an event before each row's time, and by then. A censored row's is anywhere later.
        time = np.unique(data.response, return_inverse=True)[1]
        rises = np.bincount(time, data.events) / np.cumsum(np.bincount(time, fitted)[::-1])[::-1]
        before, by_then = -np.expm1(-fitted * np.cumsum(np.append(0, rises))[[time, time + 1]])
        lower = np.where(data.events, before, by_then)
        upper = np.where(data.events, by_then, 1)
    else:
        lower, upper = (_below(fit, data.response - less, fitted) for less in (data.family != "gamma", 0))
    return np.asarray(ndtri(np.random.default_rng(0).uniform(lower, upper).clip(1e-12, 1 - 1e-12)))
