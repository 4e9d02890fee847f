"""Sheets laid out for the eye, in which a site is named once above or beside its rows."""

import numpy as np

from ecots.errors import EcotsError
from ecots.numerics.arrays import Bools, Dates
from ecots.phrases import counted
from ecots.reading.body import Body
from ecots.reading.cells import Column


def refuse_titled_blocks(body: Body, titles: list[int], dated: Bools, days: Dates) -> None:
    """Rows that go over the same months again under a line of text are another site's, or depth's."""
    if not titles:
        return
    titles, days = sorted(titles), days[dated]
    blocks = np.searchsorted(titles, np.flatnonzero(dated))
    steps = np.sign(np.diff(days).astype(int))
    restarts = steps == (-1 if steps.sum() >= 0 else 1)
    if not restarts.any() or not np.diff(blocks)[restarts].all():
        return
    months = days.astype("datetime64[M]").astype(int)
    if np.unique([blocks, months], axis=1).shape[1] - len(np.unique(months)) >= 2:
        title = titles[blocks[1:][restarts][0] - 1]
        raise EcotsError(
            f'{body.place}, row {body.row_numbers[title]}: the dates start again under "'
            f'{" ".join(filter(None, body.row(title)))[:60]}". Give each row its site in a site column. '
            "To average the blocks, set site_name (--site-name)."
        )


def filled_down(sites: Column) -> tuple[Column, list[str]]:
    """Where each site is written only on the first of its rows, give it to the rest."""
    named = sites.each(bool)
    written = sites.codes[named]
    repeated = named[1:] & (np.diff(sites.codes) == 0)
    # One name, again and again, may be telling its rows from those of a site with no name.
    is_marker = len(written) > 1 and (written == written[0]).all()
    if not named[0] or named.mean() > 0.5 or repeated.any() or is_marker:
        return sites, []
    note = f"{counted(int((~named).sum()), 'row')} with no site took the site written above."
    return Column(written[np.cumsum(named) - 1], sites.texts).take(np.ones(len(named), bool)), [note]
