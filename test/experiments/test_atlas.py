"""examples/atlas, against its samples, against truth, and against plain Python."""

import csv
import gzip
import io
import math
import random
import subprocess
from collections import Counter, defaultdict

import pytest
from processes import output_of

HIT_STREAM, MODULE = 0x48530001, 1 << 31
CELL_COLUMNS = "event,layer,eta,phi,deta,dphi,energy"


def texts_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def rows_of(text):
    return [{name: float(cell) for name, cell in row.items()} for row in texts_of(text)]


def text_of(path):
    return gzip.decompress(path.read_bytes()).decode()


def table_of(columns, rows):
    return "\n".join([columns, *(",".join(map(str, row)) for row in rows)]) + "\n"


def compare_with_plain_code(program, table):
    """Returns the warnings."""
    command = [program, "benchmark", "-", "--threads=1", "--events-per-slice=2"]
    done = subprocess.run(command, input=table, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0 and "all as the plain code" in done.stdout, done.stderr
    return done.stderr


def flood_fill(items, neighbours):
    left = set(items)
    while left:
        cluster = [left.pop()]
        for item in cluster:
            reached = left.intersection(neighbours(item))
            left -= reached
            cluster += reached
        yield cluster


def touching(pixel):
    return [(*pixel[:-2], pixel[-2] + column, pixel[-1] + row) for column in (-1, 0, 1) for row in (-1, 0, 1)]


def random_hits(dice, events, columns):
    """From sparse to nearly full, at the edges where one column or module follows another."""
    rows = [*range(25), *range(1004, 1024)]
    hits = []
    for event in range(events):
        share = dice.uniform(0.02, 0.9)
        places = [(event, sensor, column, row) for sensor in (0, 1, 4095) for column in columns for row in rows]
        hits += [place for place in places if dice.random() < share]
    dice.shuffle(hits)
    return hits


def test_pixel_clusters_are_exactly_those_of_the_sample(programs, samples):
    found = output_of(programs / "blau-pixel-clusters", samples / "pixel-clusters/pixels.csv.gz")
    assert found.splitlines() == text_of(samples / "pixel-clusters/clusters.csv.gz").splitlines()


def test_pixel_clusters_are_those_of_a_flood_fill(programs):
    pixels = random_hits(random.Random(1), 20, [*range(8), *range(1019, 1024)])
    # A snake, which a label has to follow for 5,000 pixels.
    pixels += [(20, 7, column, row) for column in range(0, 100, 2) for row in range(100)]
    pixels += [(20, 7, column, 100 if column % 4 == 1 else 0) for column in range(1, 99, 2)]
    clusters = flood_fill(pixels, touching)
    expected = sorted(
        tuple(sum(values) // len(cluster) for values in zip(*cluster, strict=True)) for cluster in clusters
    )
    table = table_of("event,sensor,column,row", pixels + pixels[:50])
    found = output_of(programs / "blau-pixel-clusters", "-", input=table)
    assert found.splitlines() == table_of("event,sensor,column,row", expected).splitlines()
    compare_with_plain_code(programs / "blau-pixel-clusters", table)


def test_strip_clusters_are_those_of_a_flood_fill(programs):
    strips = random_hits(random.Random(2), 30, [0, 1])
    clusters = flood_fill(strips, lambda strip: [(*strip[:3], strip[3] + step) for step in (-1, 1)])
    expected = sorted((*each[0][:3], sum(strip[3] for strip in each) / len(each), len(each)) for each in clusters)
    found = output_of(programs / "blau-strip-clusters", "-", input=table_of("event,sensor,side,strip", strips))
    assert [tuple(row.values()) for row in rows_of(found)] == expected


def decoded(words):
    """The format as README.md gives it. None if it is broken."""
    if words[0] != HIT_STREAM:
        return None
    module, pixels = -1, []
    for word in words[1:]:
        length, column, row = (word >> 20) + 1, word >> 10 & 1023, word & 1023
        if word >= MODULE:
            if not module < word - MODULE < 4096:
                return None
            module = word - MODULE
        elif module < 0 or length > 16 or row + length > 1024 or (pixels and (module, column, row) <= pixels[-1]):
            return None
        else:
            pixels += [(module, column, row + step) for step in range(length)]
    return pixels


def probe(programs, job, streams, folder):
    words = [(event, word) for event, stream in enumerate(streams) for word in stream]
    (folder / "words.csv").write_text(table_of("event,word", words))
    lines = output_of(programs / "blau-atlas-probe", job, folder / "words.csv").splitlines()
    return [line.split()[1:] for line in lines]


@pytest.mark.parametrize("build", ["programs", "checked_programs"])
def test_a_changed_stream_is_decoded_as_documented_or_called_damaged(request, build, tmp_path):
    dice = random.Random(3)
    sound = [HIT_STREAM, MODULE, 5, 2 << 20 | 6, 1 << 10 | 9, MODULE | 3, MODULE | 4095, 15 << 20 | 1008, 1 << 10]
    streams = [sound[:length] for length in range(1, len(sound) + 1)]
    for place in range(len(sound)):
        streams += [[*sound[:place], sound[place] ^ 1 << bit, *sound[place + 1 :]] for bit in range(32)]
    streams += [[HIT_STREAM, *dice.choices(sound, k=4)] for _ in range(300)]
    expected = []
    for pixels in map(decoded, streams):
        clusters = sorted(flood_fill(pixels or [], touching), key=min)
        means = [[64 * sum(values) // len(each) for values in zip(*each, strict=True)] for each in clusters]
        names = [f"{each[0][0]}:{len(each)}:{mean[1]}:{mean[2]}" for each, mean in zip(clusters, means, strict=True)]
        expected.append(["hit_stream_damaged"] if pixels is None else names)
    assert 100 < expected.count(["hit_stream_damaged"]) < len(streams) - 100
    assert probe(request.getfixturevalue(build), "pixel-clusters", streams, tmp_path) == expected


def topo_clusters(energies, neighbours):
    """Each cluster's cells, for a noise of 1."""
    growing = [cell for cell, energy in energies.items() if abs(energy) > 2]
    clusters = [each for each in flood_fill(growing, neighbours) if any(abs(energies[cell]) > 4 for cell in each)]
    owners = {cell: cluster for cluster in clusters for cell in cluster}
    for cell, energy in energies.items():
        beside = [other for other in neighbours(cell) if other in owners]
        if 0 < abs(energy) <= 2 and beside:
            owners[max(sorted(beside), key=lambda other: abs(energies[other]))].append(cell)
    return sorted(clusters, key=lambda cluster: min(cell for cell in cluster if abs(energies[cell]) > 2))


def test_topo_clusters_are_those_of_plain_python(programs):
    """Two layers all round in phi, with cells twice as wide in the second. Whole energies make ties."""
    dice = random.Random(4)
    around, step = 64, 2 * math.pi / 64

    def neighbours(cell):
        layer, phi, eta = cell
        beside = [(layer, phi % around, eta) for _, phi, eta in touching(cell)]
        return beside + ([(5, phi, eta // 2)] if layer == 0 else [(0, phi, 2 * eta), (0, phi, 2 * eta + 1)])

    def place(layer, phi, eta):
        size = 0.02 if layer == 0 else 0.04
        return (eta + 0.5) * size, (phi + 0.5) * step - math.pi, size, step

    rows, expected = [], []
    for event, (share, length) in enumerate([(0.07, 100), (0.2, 10), (0.5, 6), (0, 2)]):
        cells = [(layer, phi, eta) for layer in (0, 5) for phi in range(around) for eta in range(length >> (layer > 0))]
        energies = {cell: dice.choice([-5, 3, 4, 5, 9] if dice.random() < share else [-1, 0, 1, 2]) for cell in cells}
        rows += [(event, cell[0], *place(*cell), energy, 1) for cell, energy in energies.items()]
        expected += [(event, {cell: energies[cell] for cell in each}) for each in topo_clusters(energies, neighbours)]
    dice.shuffle(rows)
    table = table_of(f"{CELL_COLUMNS},noise", rows)
    found = rows_of(output_of(programs / "blau-topo-clusters", "-", input=table))
    assert sum(row["event"] == 0 for row in found) > 256
    for row, (event, cells) in zip(found, expected, strict=True):
        assert (row["event"], row["energy"], row["cells"]) == (event, sum(cells.values()), len(cells))
        weights = {place(*cell): abs(energy) / sum(map(abs, cells.values())) for cell, energy in cells.items()}
        assert row["eta"] == pytest.approx(sum(at[0] * weight for at, weight in weights.items()), abs=1e-4)
        turn = sum(math.remainder(at[1] - row["phi"], 2 * math.pi) * weight for at, weight in weights.items())
        assert abs(turn) < 1e-4 or len(cells) > 200
    compare_with_plain_code(programs / "blau-topo-clusters", table)


def test_the_leading_topo_cluster_has_the_electrons_energy(programs, samples):
    path = samples / "calorimeter-electrons/cells.csv.gz"
    cells, clusters = rows_of(text_of(path)), rows_of(output_of(programs / "blau-topo-clusters", path))
    ratios = [
        max(row["energy"] for row in clusters if row["event"] == event)
        / sum(row["true_energy"] for row in cells if row["event"] == event)
        for event in range(10)
    ]
    print(ratios)
    assert all(0.9 < ratio < 1.1 for ratio in ratios) and sum(ratios) / 10 == pytest.approx(1, abs=0.05)


def test_damaged_cells_are_reported(programs, tmp_path):
    header, cells, not_a_number = 0x43450001, 112000, 0x7FC00000
    streams = [[header] + [0] * cells, [header, not_a_number] + [0] * (cells - 1), [header, 0]]
    assert probe(programs, "topo-clusters", streams, tmp_path) == [[], ["cells_damaged"], ["cells_damaged"]]


def seeds_in(programs, path):
    seeds = rows_of(output_of(programs / "blau-seeds", path))
    return [{int(seed[place]) for place in ("inner", "middle", "outer")} for seed in seeds]


def test_muons_with_three_pixel_layers_have_a_seed_of_their_own_pixels(programs, samples):
    path = samples / "silicon-muons/hits.csv.gz"
    pixels = {row: hit for row, hit in enumerate(rows_of(text_of(path))) if hit["volume"] <= 9}
    layers = Counter(
        particle for particle, *_ in {(hit["particle"], hit["volume"], hit["layer"]) for hit in pixels.values()}
    )
    wanted = {particle for particle, count in layers.items() if count >= 3}
    owners = [{pixels[row]["particle"] for row in seed} for seed in seeds_in(programs, path) if seed <= pixels.keys()]
    found = wanted & {each.pop() for each in owners if len(each) == 1}
    print(len(found), "of", len(wanted), "with", len(owners), "pixel seeds")
    assert len(wanted) == 988 and len(found) >= 0.99 * len(wanted)


def test_tracks_of_the_recorded_collision_have_a_seed_of_their_own_pixels(programs, samples):
    path = samples / "atlas-collision/spacepoints.csv.gz"
    pixels = {
        point["cluster_a"]: row for row, point in enumerate(texts_of(text_of(path))) if point["cluster_b"] == "-1"
    }
    tracks = texts_of(text_of(samples / "atlas-collision/tracks.csv.gz"))
    stiff = [track["clusters"].split() for track in tracks if abs(float(track["signed_pt"])) > 1]
    wanted = [rows for clusters in stiff if len(rows := {pixels[each] for each in clusters if each in pixels}) >= 3]
    seeds = seeds_in(programs, path)
    found = sum(any(seed <= rows for seed in seeds) for rows in wanted)
    print(found, "of", len(wanted), "with", len(seeds), "seeds")
    assert len(wanted) == 73 and found >= 0.9 * len(wanted)


def test_simulated_particles_are_found_once_and_measured(programs):
    table = output_of(programs / "blau-tracks", "simulate", "--events", 5, "--seed", 2)
    points = defaultdict(list)
    for point in rows_of(table):
        points[str(int(point["event"]))].append(point)
    stiff = [(event, point["particle"]) for event in points for point in points[event] if abs(point["true_pt"]) > 500]
    wanted = {particle for particle, count in Counter(stiff).items() if count >= 5}
    tracks = texts_of(output_of(programs / "blau-tracks", "-", input=table))
    found, well_measured = Counter(), 0
    for track in tracks:
        own = [points[track["event"]][int(row)] for row in track["points"].split()]
        particle, count = Counter(point["particle"] for point in own).most_common(1)[0]
        if particle < 0 or count < 0.7 * len(own):
            continue
        found[track["event"], particle] += 1
        truth = next(point for point in own if point["particle"] == particle)
        well_measured += (
            float(track["pt"]) == pytest.approx(truth["true_pt"], rel=0.1)
            and abs(math.remainder(float(track["phi"]) - truth["true_phi"], 2 * math.pi)) < 0.02
            and abs(float(track["cot_theta"]) - truth["true_cot_theta"]) < 0.03
            and math.hypot(float(track["d0"]), float(track["z0"]) - truth["true_z0"]) < 1.5
        )
    fakes, clones = len(tracks) - found.total(), found.total() - len(found)
    print(len(wanted & found.keys()), "of", len(wanted), "with", fakes, "fakes and", clones, "clones in", len(tracks))
    assert len(wanted & found.keys()) > 0.96 * len(wanted) > 800
    assert fakes + clones < 0.01 * len(tracks) and well_measured > 0.95 * len(tracks)


@pytest.mark.parametrize("command", ["seeds", "tracks"])
def test_tracking_agrees_with_the_plain_code_in_a_jet_past_the_search_limit(programs, command):
    dice = random.Random(6)
    rays = [(dice.gauss(math.pi, 0.02), dice.gauss(0, 0.05)) for _ in range(140)]
    points = [(r * math.cos(phi), r * math.sin(phi), r * slope) for phi, slope in rays for r in (30, 60, 90, 120, 150)]
    table = table_of("x,y,z", points + points[:3] + [(0, 0, 0)])
    assert "too_many_pairs" in compare_with_plain_code(programs / f"blau-{command}", table)


def test_damaged_space_points_are_reported(programs, tmp_path):
    header, infinity = 0x53500001, 0x7F800000
    streams = [[header], [header, 0, 0, 0], [header + 1, 0, 0, 0], [header, 0], [header, 0, infinity, 0]]
    assert probe(programs, "tracks", streams, tmp_path) == [[]] * 2 + [["space_points_damaged"]] * 3


def test_the_chain_accepts_electrons_and_tracks_only_in_their_regions(programs):
    table = output_of(programs / "blau-electron-chain", "simulate", "--events", 42, "--seed", 3)
    decisions = rows_of(output_of(programs / "blau-electron-chain", "-", input=table))
    truths = {int(line[: line.index(",")]): line[line.rindex(",") + 1 :] for line in table.splitlines()[1:]}
    assert Counter(truths.values()) == {"electron": 5, "photon": 5, "nothing": 32}
    for decision, truth in zip(decisions, truths.values(), strict=True):
        assert decision["accepted"] == decision["matches"] == (truth == "electron")
        assert decision["regions"] == (truth != "nothing")
        # The whole tracker has over 200 tracks.
        assert decision["tracks"] <= (0 if truth == "nothing" else 25)


@pytest.mark.parametrize(
    ("command", "table", "cause"),
    [
        ("pixel-clusters", "sensor,column\n1,2\n", "row"),
        ("pixel-clusters", "sensor,column,row\n1,2,1024\n", "1023"),
        ("strip-clusters", "sensor,side,strip\n1,2,3\n", "side"),
        ("topo-clusters", f"{CELL_COLUMNS}\n0,0,0,0,0.1,0.1,5\n", "noise"),
        ("topo-clusters", f"{CELL_COLUMNS},noise\n" + "0,0,0,0,0.1,0.1,5,1\n" * 2, "twice"),
        ("topo-clusters", f"{CELL_COLUMNS},noise\n0,0,0,90,0.1,0.1,5,1\n", "phi is 90"),
        ("tracks", "x,y,z\n1,2,1e30\n", "z is 1e+30"),
        ("electron-chain", "detector,channel,energy\ncell,112000,5\n", "no 'cell' 112000"),
    ],
)
def test_a_bad_table_is_named_with_the_cause(programs, tmp_path, command, table, cause):
    (tmp_path / "bad.csv").write_text(table)
    message = output_of(programs / f"blau-{command}", tmp_path / "bad.csv", status=2)
    assert "bad.csv" in message and cause in message.replace(str(tmp_path), "")


def test_an_event_past_the_limit_is_refused(programs):
    table = table_of("event,sensor,column,row", [(7, 0, *divmod(pixel, 256)) for pixel in range(65536)])
    assert "event 7 gave event_too_large" in output_of(programs / "blau-pixel-clusters", "-", input=table, status=2)
    assert output_of(programs / "blau-pixel-clusters", "-", input=table[: table.rindex("7,0,")]).endswith(
        "7,0,127,127\n"
    )


@pytest.mark.parametrize(
    ("command", "events"),
    [
        ("pixel-clusters", 4),
        ("strip-clusters", 4),
        ("topo-clusters", 1),
        ("seeds", 1),
        ("tracks", 4),
        ("electron-chain", 4),
    ],
)
def test_checked_programs_give_the_same_bytes(programs, checked_programs, command, events):
    table = output_of(programs / f"blau-{command}", "simulate", "--events", events, "--seed", 5)
    found = output_of(programs / f"blau-{command}", "-", input=table)
    assert len(found.splitlines()) > events
    assert output_of(checked_programs / f"blau-{command}", "-", "--events-per-slice", 3, input=table) == found
