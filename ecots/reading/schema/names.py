"""What columns are usually called, in files that follow no known layout."""

import re

from ecots.data.sites import LIKELY_SITE, SITE_NAMES, WATER_BODY_NAMES, suffixed
from ecots.reading.agencies.layout import Layout

USUAL = Layout(
    "",
    (),
    {
        "date": suffixed("|sample|sampling|collection|visit|observation|obs|survey", "date|datetime")
        + "|date sampled|date collected|date taken|sampled|sampled on"
        + "|timestamp|yyyymmdd|datum|fecha|dato|pvm",
        "year": "year|yyyy|yr|year4|sample year|jahr|année|año",
        "month": "month|mm|mon|mo|sample month|monat|mois|mes",
        "day": "day|dd|dy|day of month|tag|jour",
        "day of year": "doy|day of year|daynum|yday|julian day",
        "time": "time|sample time|sampling time|time of day|hour|uhrzeit|zeit",
        "site": SITE_NAMES,
        "water body": WATER_BODY_NAMES,
        "depth": suffixed("depth|sample depth|sampling depth|tiefe|profondeur|djup", "|m|cm|ft"),
        "top": suffixed("top depth|upper depth|depth top|depth from|depth upper", "|m"),
        "bottom": suffixed("bottom depth|lower depth|depth bottom|depth to|depth lower", "|m"),
        "layer": "layer|stratum|depth layer|depth zone|depth category|relative depth",
        "variable": suffixed(
            "variable|parameter|determinand|determinant|analyte|characteristic|constituent|substance|param"
            "|indicator|measurand|element",
            "|name|label|description|code|id",
        ),
        "value": "value|result|result value|measured value|numeric result|data value|measurement"
        "|concentration|conc|reading|wert|messwert|valeur|resultat|valor",
        "unit": "unit|units|result unit|result units|unit name|uom|unit of measure|einheit|unité",
        "qualifier": suffixed("|result|value|lab|data", "qualifier|flag|sign|remark|remarkcode")
        + "|qual|operator|symbol|prefix|less than|condition|detection condition|detected|detect|detect flag"
        "|censored|cen|censor|nondetect|is censored|below lod|below detection|bdl|vorzeichen",
        "limit": "reporting limit|rl|mrl|detection limit|limit|lod|dl|mdl|limit of detection|loq|pql",
        "low": "low|lo|lower|result low|value low|value lo",
        "high": "high|hi|upper|result high|value high|value hi",
        "fraction": "fraction|sample fraction",
        "medium": "medium|media|matrix|sample medium|sample matrix",
        "status": suffixed("|result|sample|qa|qc|validation|approval", "status")
        + "|validity|quality|data quality",
        "purpose": "sample type|activity type|qc type|qc|type|purpose",
        "label": "lat|latitude|lon|long|lng|longitude|easting|northing|id|sample id|sample no|sample number"
        "|replicate|rep|row|unnamed 0",
    },
)

# For a role that no usual name fills: patterns for names that other agencies might choose.
LIKELY = {
    "site": LIKELY_SITE,
    "depth": r".*sampl(?:e|ing)depth.?",
    "variable": r".*(?:param|^dete?|determinand|analyte|characteristic|variable).*(?:name|label|desc.*|code)"
    r"|(?:test|analysis)(?:name)?",
    "qualifier": r".*(?:below(?:lo[qd]|detect.*)|censor.*|qualifier.*|flag|remarkcode)",
    "unit": r".*(?:unit.*|uom)",
    "limit": r".*(?:detection|reporting|quantif.*|quantit.*)limit.*|.*lo[qd](?:value)?|bg|nwg",
}
RESULT_NAME = re.compile(r"result|value|conc|wert|amount|reading")

# In a wide file, how the columns that belong to a variable are named after it.
COMPANIONS = {
    "qualifier": "{}qualifier|{}qual|{}flag|{}sign|{}symbol|{}remark|{}rmk|{}cd|{}censored|{}cen|{}cens|{}q"
    "|{}halved|{}attributes|{}lt|{}nd|{}bdl|{}detected|{}condition|q{}|flag{}|qualifier{}|remark{}|r{}",
    "limit": "{}limit|{}detectionlimit|{}reportinglimit|{}lod|{}loq|{}dl|{}mdl|{}rl|lod{}",
    "unit": "{}unit|{}units",
}
BOUNDS = re.compile(r"(.+?)[ _.-](?:(lo|low|lower)|(hi|high|upper))", re.IGNORECASE)
QUALITY_CONTROL = re.compile(
    r"quality (?:control|assurance)|blank|spike|^(?:q[ac]|qa/qc|qc sample|oaq|w.q)$", re.IGNORECASE
)
