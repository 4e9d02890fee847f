"""The Royal Netherlands Meteorological Institute, as in the legend above its daily files."""

from ecots.reading.agencies.layout import Layout, each_of

DAILY = Layout(
    "KNMI",
    ("stn", "yyyymmdd"),
    {"date": "YYYYMMDD", "site": "STN", "time": "HH|H"},
    # TXH and its like give the hour of an extreme, and SX is a code for snow cover.
    variables=r"(?!.+[nx]h$|sx$).+",
    units=each_of("tg tn tx t10n", "0.1 °C")
    | each_of("fhvec fg fhx fhn fxx", "0.1 m/s")
    | each_of("rh rhx rd ev24", "0.1 mm")
    | each_of("sq dr", "0.1 hours")
    | each_of("pg px pn", "0.1 hPa")
    | each_of("ug ux un sp", "%"),
    about={"rh": "precipitation, -1 for <0.05", "rhx": "maximum, -1 for <0.05", "ddvec": "wind direction"}
    | {"sq": "sunshine, -1 for <0.05"},
)
