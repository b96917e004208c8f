"""Three views of an event from above: the whole detector, the VELO, and the collision that fired."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from blau.pictures.explained_event import Record
from blau.pictures.style import BLUE, GREEN, GREY, INK, ORANGE, PALE, PURPLE, RED
from blau.pictures.track_paths import ECAL_Z, Path, TrackPaths, straight

METRE = 1000
HIT_COLOUR, VELO_TRACK_COLOUR = "#7d8894", "#a9bfd8"
# Where to write their names, in metres.
DETECTORS = {"VELO": 0.2, "UT": 2.5, "Magnet": 5.2, "SciFi": 8.6, "ECAL": ECAL_Z / METRE, "Muon stations": 17.1}
# Decays further down the beam than this, in mm, are outside the VELO.
VELO_END_Z = 780

PRIMARY_VERTEX: dict[str, Any] = {"marker": "o", "color": INK, "markerfacecolor": "white", "markersize": 5}
DECAY_VERTEX: dict[str, Any] = {"marker": "*", "color": INK, "markerfacecolor": "#ffd23f", "markersize": 11}
PHOTON: dict[str, Any] = {"marker": "o", "color": ORANGE, "markersize": 4}
# A photon's area is in proportion to its pT. This is in MeV for each square point.
PHOTON_PT_OF_A_POINT = 70


def key() -> list[Line2D]:
    lines = {"VELO track": VELO_TRACK_COLOUR, "long": BLUE, "downstream": GREEN, "muon": PURPLE, "fired a line": RED}
    hit = {"marker": ".", "color": HIT_COLOUR, "markersize": 4}
    points = {"hit": hit, "photon": PHOTON, "collision": PRIMARY_VERTEX, "decay": DECAY_VERTEX}
    handles = [Line2D([], [], color=colour, label=label) for label, colour in lines.items()]
    return handles + [Line2D([], [], linestyle="none", markeredgewidth=0.7, label=k, **v) for k, v in points.items()]


class Views:
    def __init__(self, event: Record, candidates: list[Record]) -> None:
        """The `candidates` stand out, and the first that has a vertex is in the close view."""
        self._event = event
        self._candidates = candidates
        self._decays = [each for each in candidates if "x" in each and "flight_distance" in each]
        self._paths = TrackPaths(event)

    def draw_detector(self, axes: Axes) -> None:
        event = self._event
        axes.set(xlim=(-0.7, 19.8), ylim=(-4.3, 4.3), xlabel="z [m]", ylabel="x [m]", xticks=range(0, 20, 2))
        for side in (-1, 1):
            axes.fill([3, 7.4, 7.4, 3], side * np.array([1.5, 3.1, 3.7, 3.7]), color=PALE, linewidth=0)
        axes.fill_betweenx([-3.9, 3.9], 12.5, 13, color=PALE, linewidth=0)
        for name, z in DETECTORS.items():
            axes.text(z, 4.4, name, color=GREY, size=8, ha="center")
        for name, x in {"velo_hits": "x", "ut_hits": "x0", "scifi_hits": "x0", "muon_hits": "x"}.items():
            size = 3 if name == "muon_hits" else 0.8
            _points(axes, event[name], METRE, x, marker=".", color=HIT_COLOUR, markersize=size, zorder=1.5, mew=0)
        for name, colour in {"long_tracks": BLUE, "downstream_tracks": GREEN}.items():
            paths = [self._paths.through_magnet(track) for track in event[name]]
            colours = [PURPLE if track.get("is_muon") else colour for track in event[name]]
            _lines(axes, (path / METRE for path in paths), colours, 0.55, 0.6)
            for row in self._fired(name):
                self._stand_out(axes, self._from_decay(name, row, paths[row]) / METRE, row)
        zs, xs, pts = (np.array([photon[field] for photon in event["photons"]]) for field in ("z", "x", "pt"))
        axes.scatter(zs / METRE, xs / METRE, np.minimum(pts / PHOTON_PT_OF_A_POINT, 200), ORANGE, alpha=0.6, lw=0)
        for row in self._fired("photons"):
            photon = event["photons"][row]
            self._stand_out(axes, np.array([(0, 0), (photon["z"], photon["x"])]) / METRE, row, linestyle="--")
        _points(axes, [each for each in self._decays if each["z"] > VELO_END_Z], METRE, **DECAY_VERTEX)

    def draw_velo(self, axes: Axes) -> None:
        event = self._event
        axes.set(xlim=(-330, VELO_END_Z), ylim=(-52, 52), xlabel="z [mm]", ylabel="x [mm]")
        _points(axes, event["velo_hits"], 1, marker=".", color=HIT_COLOUR, markersize=2.2, zorder=2.5, mew=0)
        _lines(axes, map(self._paths.in_velo, event["velo_tracks"]), [VELO_TRACK_COLOUR], 0.45)
        _lines(axes, map(self._paths.in_velo, event["long_tracks"]), [BLUE], 0.5, 0.7)
        for name in ("velo_tracks", "long_tracks"):
            for row in self._fired(name):
                self._stand_out(axes, self._from_decay(name, row, self._paths.in_velo(event[name][row])), row)
        _points(axes, event["primary_vertices"], 1, **PRIMARY_VERTEX)
        _points(axes, self._decays, 1, **DECAY_VERTEX)

    def draw_collision(self, axes: Axes) -> None:
        event = self._event
        (low_z, high_z), x_limits = self._close_limits()
        axes.set(xlim=(low_z, high_z), ylim=x_limits, xlabel="z [mm]", ylabel="x [mm]")
        fired = self._fired("long_tracks")
        apart = {"long_tracks": fired, "velo_tracks": [event["long_tracks"][row]["velo_track"] for row in fired]}
        for name, colour in {"velo_tracks": VELO_TRACK_COLOUR, "long_tracks": BLUE}.items():
            tracks = [track for row, track in enumerate(event[name]) if "tx" in track and row not in apart[name]]
            starts = [(track, self._paths.collision_z(track)) for track in tracks]
            paths = [
                straight(track, [start_z, low_z if track.get("is_backward") else high_z])
                for track, start_z in starts
                if low_z < start_z < high_z
            ]
            _lines(axes, paths, [colour], 0.5, 0.7)
        for row in fired:
            track = event["long_tracks"][row]
            decay = self._decay_of("long_tracks", row)
            start_z = decay["z"] if decay else self._paths.collision_z(track)
            if start_z < high_z:
                _lines(axes, [straight(track, [start_z, high_z])], [RED], 1.5)
        _points(axes, event["primary_vertices"], 1, **PRIMARY_VERTEX)
        _points(axes, self._decays, 1, **DECAY_VERTEX)

    def _close_limits(self) -> tuple[tuple[float, float], tuple[float, float]]:
        """Around a decay and its collision, or else a track's collision, or else the largest."""
        tracks = [self._event["long_tracks"][row] for row in self._fired("long_tracks")]
        decays = [each for each in self._decays if each["z"] < VELO_END_Z][:1]
        vertices = self._event["primary_vertices"] or [{"x": 0, "z": 0, "track_count": 0}]
        if pointing := decays or self._decays or tracks:
            collision = min(vertices, key=lambda vertex: abs(vertex["z"] - pointing[0]["pv_z"]))
        else:
            collision = max(vertices, key=lambda vertex: vertex["track_count"])
        zs, xs = ([each[axis] for each in [collision, *decays]] for axis in "zx")
        if not decays:
            # So that the impact parameter shows.
            xs += [straight(track, zs)[0, 1] for track in tracks[:1]]
        length = max(max(zs) - min(zs), 5)
        margin = max(0.6 * (max(xs) - min(xs)), 0.08 * length)
        return (min(zs) - 0.4 * length, min(zs) + 1.9 * length), (min(xs) - margin, max(xs) + margin)

    def _fired(self, collection: str) -> list[int]:
        return list(dict.fromkeys(row for each in self._candidates for row in each.get(collection, [])))

    def _decay_of(self, collection: str, row: int) -> Record | None:
        return next((each for each in self._decays if row in each.get(collection, [])), None)

    def _from_decay(self, collection: str, row: int, path: Path) -> Path:
        decay = self._decay_of(collection, row)
        if decay is None or decay["z"] >= path[-1, 0]:
            return path
        return np.vstack([[decay["z"], decay["x"]], path[path[:, 0] > decay["z"]]])

    @staticmethod
    def _stand_out(axes: Axes, path: Path, row: int, linestyle: str = "-") -> None:
        axes.plot(*path.T, color=RED, linewidth=1.5, linestyle=linestyle, zorder=3)
        box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 0.8}
        end = (path[-1, 0], path[-1, 1])
        axes.annotate(str(row), end, (4, 0), textcoords="offset points", color=RED, size=8, va="center", bbox=box)


def _points(axes: Axes, records: list[Record], unit: float, x: str = "x", **look: Any) -> None:
    zs, xs = ([each[field] / unit for each in records] for field in ("z", x))
    axes.plot(zs, xs, linestyle="none", **{"zorder": 4, "mew": 0.7, **look})


def _lines(axes: Axes, paths: Iterable[Path], colours: list[str], width: float, alpha: float = 1) -> None:
    axes.add_collection(LineCollection(list(paths), colors=colours, linewidths=width, alpha=alpha), autolim=False)
