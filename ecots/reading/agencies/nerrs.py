"""NOAA's National Estuarine Research Reserves, whose flags are known by their form in any file."""

# As the reserves' metadata list them: outside the low and the high range, rejected or missing, and suspect.
FLAGS = {
    "<": "<-4>.*",
    ">": "<-5>.*",
    "rejected": "<-[23]>.*",
    "estimated": "<1>.*",
    "ok": "<(?:-1|[02-5])>.*",
}
