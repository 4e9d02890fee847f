"""NOAA's Global Historical Climatology Network."""

from ecots.reading.agencies.layout import Layout, scales_of

GHCN_SCALES = (
    scales_of(0.1, "°C", "tmax tmin tavg tobs mdtn mdtx mnpn mxpn adpt awbt")
    | scales_of(0.1, "mm", "prcp evap mdpr mdev wesd wesf thic")
    | scales_of(0.1, "m/s", "awnd wsf1 wsf2 wsf5 wsfg wsfi wsfm")
    | scales_of(0.1, "hPa", "aslp astp")
    | scales_of(1, "mm", "snow snwd")
)

DAILY = Layout(
    "GHCN-Daily",
    ("station", "date", "prcp|tmax|tmin|tavg"),
    {"date": "DATE", "site": "STATION"},
    variables=r"(?!name|date|fmtm|pgtm)\w{4}",
    scales=GHCN_SCALES,
)

BY_STATION = Layout(
    "GHCN-Daily (by station)",
    ("id", "date", "element", "datavalue"),
    {"date": "DATE", "site": "ID", "variable": "ELEMENT", "value": "DATA_VALUE", "qualifier": "Q_FLAG"},
    scales=GHCN_SCALES,
    flags=dict.fromkeys("DGIKLMNORSTWXZ", "rejected"),
)
