"""Which column plays which role: the layouts of known portals, and the usual names in other files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ecots.reading.cells import key

Scale = tuple[float, str]


@dataclass(frozen=True)
class Layout:
    """Names are separated by "|", best first, and match whatever their case and punctuation."""

    name: str
    # A file has this layout if every pattern matches one of its column names.
    signature: tuple[str, ...]
    roles: Mapping[str, str]
    # In a wide layout, the columns that hold results; the rest are ignored.
    variables: str = ".*"
    # By variable: the size and unit of one stored unit.
    scales: Mapping[str, Scale] = field(default_factory=dict)
    # Qualifiers of this layout, in the usual words.
    flags: Mapping[str, str] = field(default_factory=dict)

    def names(self, role: str) -> list[str]:
        return [key(name) for name in self.roles.get(role, "").split("|") if name]


def _scales(size: float, unit: str, names: str) -> dict[str, Scale]:
    return dict.fromkeys(names.split(), (size, unit))


GHCN_SCALES = (
    _scales(0.1, "°C", "tmax tmin tavg tobs mdtn mdtx mnpn mxpn adpt awbt")
    | _scales(0.1, "mm", "prcp evap mdpr mdev wesd wesf thic")
    | _scales(0.1, "m/s", "awnd wsf1 wsf2 wsf5 wsfg wsfi wsfm")
    | _scales(0.1, "hPa", "aslp astp")
    | _scales(1, "mm", "snow snwd")
)

KNOWN = (
    Layout(
        "Water Quality Portal (WQX 2)",
        ("characteristicname", "resultmeasurevalue"),
        {
            "date": "ActivityStartDate",
            "time": "ActivityStartTime/Time",
            "site": "MonitoringLocationIdentifier|MonitoringLocationName",
            "variable": "CharacteristicName",
            "value": "ResultMeasureValue",
            "unit": "ResultMeasure/MeasureUnitCode",
            "basis": "MethodSpeciationName|MethodSpecificationName",
            "fraction": "ResultSampleFractionText|StatisticalBaseCode|SubjectTaxonomicName"
            "|ResultWeightBasisText|ResultTimeBasisText",
            "medium": "ActivityMediaName|ActivityMediaSubdivisionName",
            "qualifier": "ResultDetectionConditionText|MeasureQualifierCode|ResultStatusIdentifier",
            "limit": "DetectionQuantitationLimitMeasure/MeasureValue",
            "limit unit": "DetectionQuantitationLimitMeasure/MeasureUnitCode",
            "purpose": "ActivityTypeCode",
            "depth": "ResultDepthHeightMeasure/MeasureValue|ActivityDepthHeightMeasure/MeasureValue",
            "depth unit": "ResultDepthHeightMeasure/MeasureUnitCode"
            "|ActivityDepthHeightMeasure/MeasureUnitCode",
            "top": "ActivityTopDepthHeightMeasure/MeasureValue",
            "top unit": "ActivityTopDepthHeightMeasure/MeasureUnitCode",
            "bottom": "ActivityBottomDepthHeightMeasure/MeasureValue",
            "bottom unit": "ActivityBottomDepthHeightMeasure/MeasureUnitCode",
            "layer": "ActivityRelativeDepthName",
        },
    ),
    Layout(
        "Water Quality Portal (WQX 3)",
        ("resultcharacteristic", "resultmeasure"),
        {
            "date": "Activity_StartDate",
            "time": "Activity_StartTime",
            "site": "Location_Identifier|Location_Name",
            "variable": "Result_Characteristic",
            "value": "Result_Measure",
            "unit": "Result_MeasureUnit",
            "basis": "Result_MethodSpeciation",
            "fraction": "Result_SampleFraction|Result_StatisticalBase|ResultBiological_Taxon"
            "|Result_WeightBasis|Result_TimeBasis",
            "medium": "Activity_Media|Activity_MediaSubdivision|Activity_MediaSubdivisionName",
            "qualifier": "Result_ResultDetectionCondition|Result_MeasureQualifierCode"
            "|Result_MeasureStatusIdentifier",
            "limit": "DetectionLimit_MeasureA|DetectionLimit_MeasureB",
            "limit unit": "DetectionLimit_MeasureUnitA|DetectionLimit_MeasureUnitB",
            "purpose": "Activity_TypeCode",
            "depth": "ResultDepthHeight_Measure|Activity_DepthHeightMeasure",
            "depth unit": "ResultDepthHeight_MeasureUnit|Activity_DepthHeightMeasureUnit",
            "top": "Activity_TopDepthMeasure",
            "top unit": "Activity_TopDepthMeasureUnit",
            "bottom": "Activity_BottomDepthMeasure",
            "bottom unit": "Activity_BottomDepthMeasureUnit",
            "layer": "Activity_ActivityRelativeDepth",
        },
    ),
    Layout(
        "Environment Agency",
        ("phenomenontime", "determinandpreflabel", "result"),
        {
            "date": "phenomenonTime",
            "site": "samplingPoint.notation|samplingPoint.prefLabel",
            "variable": "determinand.prefLabel",
            "code": "determinand.notation",
            "value": "result",
            "unit": "unit",
            "medium": "sampleMaterialType",
            "purpose": "samplingPurpose",
        },
    ),
    Layout(
        "Environment Agency (old archive)",
        ("samplesampledatetime", "determinandlabel", "result"),
        {
            "date": "sample.sampleDateTime",
            "site": "sample.samplingPoint.notation|sample.samplingPoint.label",
            "variable": "determinand.label",
            "code": "determinand.notation",
            "value": "result",
            "unit": "determinand.unit.label",
            "qualifier": "resultQualifier.notation",
            "medium": "sample.sampledMaterialType.label",
            "purpose": "sample.purpose.label",
        },
    ),
    Layout(
        "USGS RDB",
        ("agencycd", "siteno"),
        {
            "date": "datetime|sample_dt",
            "time": "sample_tm",
            "site": "site_no",
            "variable": "parm_cd",
            "value": "result_va",
            "qualifier": "remark_cd",
            "limit": "rpt_lev_va",
            "medium": "medium_cd",
            "purpose": "medium_cd",
        },
        variables=r"p?\d+",
    ),
    Layout(
        "ECA&D",
        ("souid", "date", "q.."),
        {"date": "DATE", "site": "STAID"},
        variables="..",
        scales=_scales(0.1, "°C", "tg tn tx")
        | _scales(0.1, "mm", "rr")
        | _scales(0.1, "hours", "ss")
        | _scales(0.1, "hPa", "pp")
        | _scales(0.1, "m/s", "fg fx")
        | _scales(1, "cm", "sd")
        | _scales(1, "%", "hu")
        | _scales(1, "W/m2", "qq"),
        flags={"1": "suspect"},
    ),
    Layout(
        "GHCN-Daily",
        ("station", "date", "prcp|tmax|tmin|tavg"),
        {"date": "DATE", "site": "STATION"},
        variables=r"(?!name|date|fmtm|pgtm)\w{4}",
        scales=GHCN_SCALES,
    ),
    Layout(
        "GHCN-Daily (by station)",
        ("id", "date", "element", "datavalue"),
        {"date": "DATE", "site": "ID", "variable": "ELEMENT", "value": "DATA_VALUE", "qualifier": "Q_FLAG"},
        scales=GHCN_SCALES,
        flags=dict.fromkeys("DGIKLMNORSTWXZ", "rejected"),
    ),
)


def _suffixed(stems: str, suffixes: str) -> str:
    return "|".join(stem + suffix for stem in stems.split("|") for suffix in suffixes.split("|"))


WATER_BODIES = _suffixed("lake|waterbody|reservoir|loch|river|gewässer", "|name|id|code")

USUAL = Layout(
    "",
    (),
    {
        "date": _suffixed("|sample|sampling|collection|visit|observation|obs|survey", "date|datetime")
        + "|date sampled|date collected|date taken|sampled|sampled on"
        + "|timestamp|yyyymmdd|datum|fecha|dato|pvm",
        "year": "year|yyyy|yr|year4|sample year|jahr|année|año",
        "month": "month|mm|mon|mo|sample month|monat|mois|mes",
        "day": "day|dd|dy|day of month|tag|jour",
        "day of year": "doy|day of year|daynum|yday|julian day",
        "time": "time|sample time|sampling time|time of day|hour|uhrzeit|zeit",
        "site": _suffixed(
            "site|station|stn|sta|location|monitoring location|monitoring site|monitoring station"
            "|sampling point|sample point|sampling site|sample site|sampling location|sample location"
            "|sampling station|messstelle|messstellen",
            "|id|code|no|nr|number|identifier|ref|name",
        )
        + f"|{WATER_BODIES}",
        "water body": WATER_BODIES,
        "depth": _suffixed("depth|sample depth|sampling depth|tiefe|profondeur|djup", "|m|cm|ft"),
        "top": _suffixed("top depth|upper depth|depth top|depth from|depth upper", "|m"),
        "bottom": _suffixed("bottom depth|lower depth|depth bottom|depth to|depth lower", "|m"),
        "layer": "layer|stratum|depth layer|depth zone|depth category|relative depth",
        "variable": _suffixed(
            "variable|parameter|determinand|determinant|analyte|characteristic|constituent|substance|param"
            "|indicator|measurand|element",
            "|name|label|description|code|id",
        ),
        "value": "value|result|result value|measured value|numeric result|data value|measurement"
        "|concentration|conc|reading|wert|messwert|valeur|resultat|valor",
        "unit": "unit|units|result unit|result units|unit name|uom|unit of measure|einheit|unité",
        "qualifier": _suffixed("|result|value|lab|data", "qualifier|flag|sign|remark|remarkcode")
        + "|qual|operator|symbol|prefix|less than|condition|detection condition|detected|detect|detect flag"
        "|censored|cen|censor|nondetect|is censored|below lod|below detection|bdl|vorzeichen",
        "limit": "reporting limit|rl|mrl|detection limit|limit|lod|dl|mdl|limit of detection|loq|pql",
        "low": "low|lo|lower|result low|value low|value lo",
        "high": "high|hi|upper|result high|value high|value hi",
        "fraction": "fraction|sample fraction",
        "medium": "medium|media|matrix|sample medium|sample matrix",
        "status": _suffixed("|result|sample|qa|qc|validation|approval", "status")
        + "|validity|quality|data quality",
        "purpose": "sample type|activity type|qc type|qc|type|purpose",
        "label": "lat|latitude|lon|long|lng|longitude|easting|northing|id|sample id|sample no|sample number"
        "|replicate|rep|row|unnamed 0",
    },
)

# For a role that no usual name fills: patterns for names that other agencies might choose.
LIKELY = {
    "site": r".*(?:site|station|stn|location|sampl.*point).*(?:id|code|name|no|number|identifier)",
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


def recognise(names: Sequence[str]) -> Layout:
    """The layout that a row of column names belongs to."""
    keys = [key(name) for name in names]
    for layout in KNOWN:
        if all(any(map(re.compile(pattern).fullmatch, keys)) for pattern in layout.signature):
            return layout
    return USUAL
