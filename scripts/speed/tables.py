"""The tables of docs/performance.md."""

import math
from collections.abc import Callable

from speed.parts import REPLAYED, USUAL_PILEUP
from speed.results import Results, median
from speed.runs import Figures

COLLISION_RATE = 30e6

Runs = list[Figures]
Cell = Callable[[Runs], str]


def number(value: float | None, digits: int) -> str:
    return "" if value is None else f"{value:,.{digits}f}"


def figure(name: str, unit: float = 1, digits: int = 0) -> Cell:
    def cell(runs: Runs) -> str:
        value = median(runs, name)
        return number(None if value is None else value / unit, digits)

    return cell


def rate(runs: Runs) -> float:
    return median(runs) or math.nan


def kilohertz(events_per_second: float) -> str:
    return number(events_per_second / 1000, 0 if events_per_second >= 1e5 else 2)


def median_rate(runs: Runs) -> str:
    return kilohertz(rate(runs))


def spread(runs: Runs) -> str:
    rates = [run["events_per_second"] for run in runs]
    return f"{kilohertz(min(rates))} to {kilohertz(max(rates))}" if len(rates) > 1 else ""


def share_of(reference: Runs | None) -> Cell:
    return lambda runs: f"{100 * rate(runs) / rate(reference):.0f}%" if reference else ""


def time_against(reference: Runs | None) -> Cell:
    return lambda runs: f"{rate(reference) / rate(runs):.2f}" if reference else ""


def table(heading: str, rows: dict[str, Runs], columns: dict[str, Cell]) -> str:
    """Columns that are empty, as the GPU's are on a CPU, are left out."""
    columns = {title: cell for title, cell in columns.items() if any(map(cell, rows.values()))}
    lines = [f"| {' | '.join([heading, *columns])} |", "|---|" + "--:|" * len(columns)]
    lines += [f"| {' | '.join([label, *(cell(runs) for cell in columns.values())])} |" for label, runs in rows.items()]
    return "\n".join(lines)


def sequences(rows: dict[str, Runs], link_bytes_per_second: float | None) -> str:
    def upload(runs: Runs) -> float:
        return rate(runs) * (median(runs, "uploaded_bytes_per_event") or 0)

    def events_per_joule(runs: Runs) -> str:
        watts = median(runs, "watts")
        return number(rate(runs) / watts if watts else None, 0)

    speed: dict[str, Cell] = {
        "Median kHz": median_rate,
        "Range": spread,
        "Upload, GB/s": lambda runs: number(upload(runs) / 1e9, 1),
        "Of the link": lambda runs: (
            f"{100 * upload(runs) / link_bytes_per_second:.0f}%" if link_bytes_per_second else ""
        ),
        "Devices for 30 MHz": lambda runs: number(math.ceil(COLLISION_RATE / rate(runs)), 0),
    }
    costs = {
        "Host cores": figure("host_cores", digits=2),
        "Device memory, GB": figure("device_bytes", 1e9, 1),
        "Start-up, s": figure("startup_seconds", digits=2),
        "GPU's watts": figure("watts"),
        "Events a joule": events_per_joule,
    }
    named = {f"`{name}`": runs for name, runs in rows.items()}
    return f"{table('Sequence', named, speed)}\n\n{table('Sequence', named, costs)}"


def link(rows: dict[str, Runs]) -> str:
    return table("Link", rows, {"GB/s": figure("bytes_per_second", 1e9, 1)})


def menus(rows: dict[str, Runs]) -> str:
    columns = {
        "Lines": figure("lines"),
        "Median kHz": median_rate,
        "Range": spread,
        "Time against the default": time_against(rows.get("default")),
        "Start-up, s": figure("startup_seconds", digits=2),
    }
    return table("Menu", rows, columns)


def cpu(rows: dict[str, Runs]) -> str:
    columns = {
        "Median kHz": median_rate,
        "Range": spread,
        "Time against the threads": time_against(rows.get("threads")),
    }
    return table("All cores", rows, columns)


def pileup(rows: dict[str, Runs]) -> str:
    columns: dict[str, Cell] = {
        "Events": figure("distinct_events"),
        "kB an event": figure("uploaded_bytes_per_event", 1e3),
        "µs an event": lambda runs: number(1e6 / rate(runs), 2),
        "Against the usual": time_against(rows.get(f"{USUAL_PILEUP:g}")),
        "Events in a batch": figure("events_per_batch"),
        "Device memory, GB": figure("device_bytes", 1e9, 1),
        "Unreconstructed, %": figure("unreconstructed_share", 0.01, 1),
        "Narrowed, %": figure("narrowed_share", 0.01),
        "Not seeded, %": figure("unseeded_share", 0.01),
        "Long tracks over 5 GeV found, %": figure("fast_long_efficiency", 0.01, 1),
        "Ghosts, %": figure("ghost_rate", 0.01, 1),
    }
    return table("Pile-up", rows, columns)


def distinct(rows: dict[str, Runs]) -> str:
    columns = {
        "kB an event": figure("uploaded_bytes_per_event", 1e3, 1),
        "Median kHz": median_rate,
        "Range": spread,
        "Of one batch": share_of(rows.get("one batch")),
        "Of ten events": share_of(rows.get("ten events")),
    }
    return table("Simulated events", rows, columns)


def files(rows: dict[str, Runs]) -> str:
    columns = {
        "Median kHz": median_rate,
        "Range": spread,
        "Of the replay": share_of(rows.get(REPLAYED)),
        "GB read": figure("read_bytes", 1e9, 1),
        "GB written": figure("written_bytes", 1e9, 2),
        "Timed, s": figure("seconds", digits=2),
        "Start-up, s": figure("startup_seconds", digits=2),
        "Whole command, s": figure("command_seconds", digits=2),
        "Its CPU time, s": figure("cpu_seconds", digits=1),
    }
    return table("Single pass", rows, columns)


def table_of(results: Results, part: str) -> str:
    rows = results.parts[part]
    if part == "sequences":
        return sequences(rows, median(results.parts.get("link", {}).get("upload", []), "bytes_per_second"))
    tables = {"link": link, "menus": menus, "cpu": cpu, "pileup": pileup, "distinct": distinct}
    return tables.get(part, files)(rows)
