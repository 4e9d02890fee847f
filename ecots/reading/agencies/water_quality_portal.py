"""The US Water Quality Portal."""

from ecots.reading.agencies.layout import Layout

WQX_2 = Layout(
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
        "depth unit": "ResultDepthHeightMeasure/MeasureUnitCode|ActivityDepthHeightMeasure/MeasureUnitCode",
        "top": "ActivityTopDepthHeightMeasure/MeasureValue",
        "top unit": "ActivityTopDepthHeightMeasure/MeasureUnitCode",
        "bottom": "ActivityBottomDepthHeightMeasure/MeasureValue",
        "bottom unit": "ActivityBottomDepthHeightMeasure/MeasureUnitCode",
        "layer": "ActivityRelativeDepthName",
    },
)

WQX_3 = Layout(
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
)
