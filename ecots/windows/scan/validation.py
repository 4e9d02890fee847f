"""Checks on years that the search has not seen, and on the grid that it happened to use.

    held-out R² = 1 - Σ (y - prediction with the fold's own winner)² / Σ (y - the baseline's prediction)²

Folds are whole years, since rows of one year are not independent (Roberts et al. 2017), and the search is
repeated in each, since a winner chosen on all the rows has seen the held-out ones.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import stdtr

from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Floats, Ints
from ecots.numerics.criteria import year_folds
from ecots.numerics.glm.baseline import Baseline, fit_baseline
from ecots.numerics.glm.bases import is_constant_within
from ecots.numerics.glm.data import BaselineData
from ecots.numerics.glm.random_effects import summing_matrix
from ecots.options import check_whole
from ecots.windows.scan.arrays import Scan
from ecots.windows.scan.fits import REFIT_ROOM, Candidates, best_of_search
from ecots.windows.scan.scores import Transform


def held_out_rows(scan: Scan, folds: int, seed: int) -> list[Bools]:
    check_whole("folds", folds, 2)
    if len(scan.years) < 2:
        raise EcotsError("Whole years are held out, so the rows must span two years or more.")
    return [np.isin(scan.year_of_row, held) for held in year_folds(scan.year_of_row, folds, seed)]


def squared_error(fit: Baseline, data: BaselineData) -> float:
    """On the response's scale and without random effects, which would take up the weather's share."""
    errors = data.response / data.trials - fit.predict(replace(data, groups=()))
    return float(data.weights * data.trials / (1 + data.known.get("hidden", 0)) @ errors**2)


def _site_centring(data: BaselineData, sites: Ints, kept: Bools) -> tuple[Transform, Transform]:
    """For columns on all the rows, and on the `kept` ones: x less its sites' means, (D'V⁻¹D)⁻¹ D'V⁻¹ x.

    The means are of the kept rows, and a site with none takes the others' average. A fit to centred columns
    is the fit with the indicators D in its design, at a cost that is linear in the sites.
    """
    order, errors = data.take(kept).errors()
    members = summing_matrix(sites[kept][None, order], sites.max() + 1)
    # Only a year effect can tie one site's errors to another's.
    if errors.year_sd:
        weights = sparse.csr_array(errors.times_precision(members.T.toarray()).T)
    else:
        weights = members @ sparse.diags_array(errors.times_precision(np.ones(len(order))))
    inverse = np.linalg.pinv((weights @ members.T).toarray())
    is_seen = members.sum(axis=1) > 0
    inverse[~is_seen] = inverse[is_seen].mean(axis=0)
    weights = weights[:, np.argsort(order)]
    return (
        lambda columns: columns - (inverse @ (weights @ columns[kept]))[sites],
        lambda columns: columns - (inverse @ (weights @ columns))[sites[kept]],
    )


def held_out_r_squared(scan: Scan, sites: Ints | None, folds: int, seed: int) -> float:
    """The whole search is repeated inside each fold. `sites` are codes whose means are in the baseline."""
    scan, data, before, after = scan.under_null, scan.under_null.data, 0.0, 0.0
    sites = sites if data.is_least_squares else None
    if sites is not None:
        # The means depend on the errors, so rho is held in the folds, as a chosen error model is.
        design = data.design[:, ~is_constant_within(data.design, sites)]
        known = {"rho": scan.baseline.errors[1].rho}
        data = replace(data, design=design, known=data.known or known)
    for held in held_out_rows(scan, folds, seed):
        centred, centre = (np.asarray, None) if sites is None else _site_centring(data, sites, ~held)
        response = data.offset + centred(data.response - data.offset) if centre else data.response
        own = replace(data, response=response, design=centred(data.design))
        training = replace(replace(scan, data=own).take(~held), centre=centre)
        combination, window = best_of_search(training)
        extended = own.with_columns(centred(Candidates(scan, combination).window_columns(window)))
        if not np.isfinite(extended.design).all():
            return np.nan
        before += squared_error(training.baseline, own.take(held))
        after += squared_error(fit_baseline(extended.take(~held)), extended.take(held))
    return 1 - after / before


def held_out_gains(own: Candidates, folds: int, seed: int) -> Floats:
    """For each window, the log-likelihood of all the held-out years, less the baseline's."""
    data, patterns = own.scan.under_null.data, own.patterns
    fits = {fit_baseline(data.take(~held)): held for held in held_out_rows(own.scan, folds, seed)}

    def total(block: Floats) -> Floats:
        each = [
            fit.held_out(block, patterns[~held], data.take(held), patterns[held])
            for fit, held in fits.items()
        ]
        return np.asarray(np.sum(each, axis=0))

    totals = [total(own.as_block(values)) for values in own.blocks(REFIT_ROOM)]
    return np.concatenate(totals) - total(np.zeros((1, 1, len(patterns))))


def split_half(scan: Scan) -> pd.DataFrame:
    """Search each half of the years, and fit its winner, as a window chosen beforehand, to the other."""
    if len(scan.years) < 4:
        raise EcotsError("The split-half check needs four years or more.")
    middle, found = len(scan.years) // 2, []
    halves = [scan.under_null.take(rows) for rows in (scan.year_of_row < middle, scan.year_of_row >= middle)]
    for years, pair in zip(np.split(scan.years, [middle]), (halves, halves[::-1]), strict=True):
        combination, window = best_of_search(pair[0])
        both = [Candidates(half, combination) for half in pair]
        own, other = (each.refit(each.values([window]), about_mean=True) for each in both)
        slope, error = other.coefficients[0, 0], other.errors[0, 0]
        found.append(
            {
                "searched": f"{years[0]}-{years[-1]}",
                **combination.labels(),
                "open": scan.grid.opens[window],
                "close": scan.grid.closes[window],
                "slope": own.coefficients[0, 0],
                "other_slope": slope,
                "other_se": error,
                "other_delta_aicc": other.delta_aicc[0],
                "p": 2 * stdtr(both[1].residual_df, -abs(slope / error)),
            }
        )
    return pd.DataFrame(found)


def grid_sensitivity(own: Candidates, best: int) -> pd.DataFrame:
    """The winner under other grids. `overlap` is the lags shared with `best` over those in either."""
    grid, delta, found = own.grid, own.fits.delta_aicc, []
    starts = (grid.furthest - grid.opens) // grid.start_step
    spacings = np.gcd(starts, (grid.lengths - grid.shortest) // grid.length_step)
    tenth = max(grid.depth // 10, 2)
    half = max(grid.depth // 2, 1)
    cut = grid.depth // 4
    subsets = {
        "As searched": True,
        **{f"Start and length steps {k} times as long": spacings % k == 0 for k in (2, 5, 10)},
        f"Lengths of {tenth} or more": grid.lengths >= tenth,
        f"Lengths up to {half}": grid.lengths <= half,
        f"Lags up to {grid.furthest - cut}": grid.far <= grid.depth - cut,
        f"Lags from {grid.closest + cut}": grid.near >= cut,
    }
    for name, is_kept in subsets.items():
        if (kept := np.flatnonzero(is_kept & np.isfinite(delta))).size:
            winner = best if best in kept else kept[delta[kept].argmin()]
            shared = max(grid.far[[winner, best]].min() - grid.near[[winner, best]].max(), 0)
            overlap = shared / (grid.lengths[[winner, best]].sum() - shared)
            columns = grid.opens, grid.closes, delta, own.fits.coefficients[0]
            found.append((name, len(kept), *(column[winner] for column in columns), overlap))
    return pd.DataFrame(found, columns=["grid", "windows", "open", "close", "delta_aicc", "slope", "overlap"])
