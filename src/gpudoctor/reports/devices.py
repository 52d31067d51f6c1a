"""One physical device seen through several APIs is one device."""

from collections.abc import Iterable

from ..model import Device


def physical_devices(devices: Iterable[Device]) -> list[list[Device]]:
    groups: list[list[Device]] = []
    for device in devices:
        # Slices of one card share its address, but one API never lists a device twice.
        twin = (
            group
            for group in groups
            if any(_same(device, other) for other in group)
            and all(device.api != other.api for other in group)
        )
        if group := next(twin, None):
            group.append(device)
        else:
            groups.append([device])
    return groups


def describe(group: list[Device]) -> str:
    label = " (CPU, not a GPU)" if group[0].kind == "cpu" else ""
    outcomes = dict.fromkeys(device.kernel for device in group)
    results = "; ".join(
        f"kernel {outcome} on " + ", ".join(d.api for d in group if d.kernel == outcome)
        for outcome in outcomes
    )
    return f"{group[0].name}{label}: {results}"


def _same(one: Device, other: Device) -> bool:
    return bool((one.pci and one.pci == other.pci) or (one.uuid and one.uuid == other.uuid))
