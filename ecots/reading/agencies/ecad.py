"""The European Climate Assessment & Dataset. Each file's header gives its unit and quality codes."""

from ecots.reading.agencies.layout import Layout, each_of

DAILY = Layout(
    "ECA&D",
    ("souid", "date", "q.."),
    {"date": "DATE", "site": "STAID"},
    variables="..",
    units=each_of("tg tn tx", "0.1 °C")
    | each_of("fg fx", "0.1 m/s")
    | {"rr": "0.1 mm", "ss": "0.1 hours", "pp": "0.1 hPa", "sd": "cm", "hu": "%", "qq": "W/m2"},
    about={"dd": "wind direction"},
    flags={"ok": "0", "estimated": "1", "rejected": "9"},
)
