"""The Environment Agency's water quality archive, for England."""

from ecots.reading.agencies.layout import Layout

CURRENT = Layout(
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
)

ARCHIVE = Layout(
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
)
