"""Everything that a pack may import from the engine."""

from .choices import Choice, Route, Wanted
from .errors import InputError, Unknown
from .facts import Pasted
from .findings import Device, Evidence, Fix, Problem
from .frozen import frozen
from .hooks import (
    check,
    derived,
    devices,
    implies,
    infers,
    installer,
    pasted,
    picker,
    probe,
    ships,
    status,
    supersedes,
    variable,
)
from .host.base import Host, Inapplicable
from .host.files import decode, read_text
from .host.records import Process, Run, Stat, extractor
from .options import Goals, Options
from .rules.values import Values
from .shipped import Shipment
from .threads import side_by_side

__all__ = [
    "Choice",
    "Device",
    "Evidence",
    "Fix",
    "Goals",
    "Host",
    "Inapplicable",
    "InputError",
    "Options",
    "Pasted",
    "Problem",
    "Process",
    "Route",
    "Run",
    "Shipment",
    "Stat",
    "Unknown",
    "Values",
    "Wanted",
    "check",
    "decode",
    "derived",
    "devices",
    "extractor",
    "frozen",
    "implies",
    "infers",
    "installer",
    "pasted",
    "picker",
    "probe",
    "read_text",
    "ships",
    "side_by_side",
    "status",
    "supersedes",
    "variable",
]
