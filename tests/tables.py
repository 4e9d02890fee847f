"""What the benchmark and calibration commands share: finding areas, and their tables in the docs."""

import os
import platform
import re
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"


def areas(package):
    """The modules of a package that define `run`, by name."""
    files = sorted((ROOT / package.replace(".", "/")).glob("[a-z]*.py"))
    return [path.stem for path in files if re.search(r"^def run\(", path.read_text(), re.MULTILINE)]


def load(package, area):
    return import_module(f"{package}.{area}")


def hardware():
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    processor = model.group(1) if model else platform.processor()
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"


def line(cells):
    return "| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |"


def write_section(page, area, module, command, header, rows):
    """Put an area's table in a page of the docs, under the module's docstring."""
    heading, _, about = module.__doc__.strip().partition("\n")
    table = "\n".join([line(header), line(["---"] * len(header)), *map(line, rows)])
    parts = [f"## {heading.rstrip('.')}", about.strip(), table, f"`{command}` on {hardware()}."]
    section = f"<!-- {area} -->\n" + "\n\n".join(filter(None, parts)) + f"\n<!-- /{area} -->"
    path = ROOT / "docs" / page
    text = path.read_text()
    text, found = re.subn(f"<!-- {area} -->.*<!-- /{area} -->", lambda _: section, text, flags=re.DOTALL)
    path.write_text(text if found else f"{text}\n{section}\n")
