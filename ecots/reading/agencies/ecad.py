"""The European Climate Assessment & Dataset."""

from ecots.reading.agencies.layout import Layout, scales_of

DAILY = Layout(
    "ECA&D",
    ("souid", "date", "q.."),
    {"date": "DATE", "site": "STAID"},
    variables="..",
    scales=scales_of(0.1, "°C", "tg tn tx")
    | scales_of(0.1, "mm", "rr")
    | scales_of(0.1, "hours", "ss")
    | scales_of(0.1, "hPa", "pp")
    | scales_of(0.1, "m/s", "fg fx")
    | scales_of(1, "cm", "sd")
    | scales_of(1, "%", "hu")
    | scales_of(1, "W/m2", "qq"),
    flags={"1": "suspect"},
)
