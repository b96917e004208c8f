import contextlib
import html
import json
import os
import re
import shutil
import socket
import subprocess
import urllib.error
import urllib.parse

import pytest
import zmq
from harness import EVENTS, Producer, blau, fetch, kept_of, wait_until, write_menu

# Markup, an end of a label, a line of its own, and a byte that is not UTF-8.
HOSTILE = '<img src=x onerror=document.title=1>"} 1\nblau_run 9\\n\udcff.json'
SHOWN = HOSTILE.replace("\udcff", "\ufffd")

needs_prometheus = pytest.mark.skipif(
    not shutil.which("prometheus") and "CI" not in os.environ, reason="Prometheus is not installed"
)


@pytest.fixture
def busy_node(start_node, tmp_path, template):
    """It has decided two packets and refused one, with a menu whose file has a hostile name."""
    menu = write_menu(tmp_path / HOSTILE, Hlt1Third="orbit_modulo(3) == 0", Hlt1Never="not has_odin")
    node = start_node("--monitor", 0, "--sequence", menu, "--shadow", 0.5)
    producer = Producer(node, template)
    producer.deliver([1, 2], run=5)
    producer.send_bytes(3, bytes(100))
    assert producer.receipt() == (3, True)
    return node


def address_of(node):
    return "127.0.0.1", urllib.parse.urlsplit(node.url).port


def test_metrics_agree_with_the_files(busy_node):
    wait_until(lambda: busy_node.metrics()["shadow_checked_total"] >= EVENTS // 2)
    metrics, kept = busy_node.metrics(), len(kept_of([1, 2]))
    median = busy_node.end(status=3)["node"]["latency_seconds"]["median"]
    expected = {
        'state{state="RUNNING"}': 1,
        'state{state="READY"}': 0,
        "run": 5,
        "events_total": 2 * EVENTS,
        "kept_events_total": kept,
        "packets_total": 2,
        "refused_packets_total": 1,
        "packets_in_flight": 0,
        "buffer_used_bytes": 0,
        'line_events_total{line="Hlt1Third"}': kept,
        'line_events_total{line="Hlt1Never"}': 0,
        'errors_total{name="event_too_large"}': 0,
        'written_events_total{stream="all"}': kept,
        'written_bytes_total{stream="all"}': sum(path.stat().st_size for path in busy_node.files()),
        "shadow_different_total": 0,
        "packet_latency_seconds_count": 2,
        'distribution_count{name="velo_tracks"}': 2 * EVENTS,
    }
    assert {name: metrics[name] for name in expected} == expected
    buckets = {float(key.split('"')[1]): value for key, value in metrics.items() if "latency_seconds_bucket" in key}
    assert 0.999 * median < min(edge for edge, packets in buckets.items() if packets > 0) < 1.2 * median


def test_errors_in_the_data_are_counted_by_name(start_node, tmp_path):
    damaged = tmp_path / "damaged.mep"
    blau("simulate", "-n", EVENTS, "--pileup", 0.5, "--error-banks", 0.05, "--no-truth", "-o", damaged)
    node = start_node("--monitor", 0)
    producer = Producer(node, None)
    producer.send_bytes(1, damaged.read_bytes())
    assert producer.receipt() == (1, False)
    raised = {key.split('"')[1]: value for key, value in node.metrics().items() if key.startswith("errors_") and value}
    assert raised and raised == node.end()["errors"]


def test_a_node_that_is_ready_serves_with_its_queue_filling(start_node, template):
    with zmq.Context() as context, context.socket(zmq.PAIR) as pair:
        pair.bind("tcp://127.0.0.1:*")
        node = start_node("--monitor", 0, "--control", pair.last_endpoint.decode(), waits_for="State: READY")
        producer = Producer(node, template)
        producer.send([1])
        wait_until(lambda: node.metrics()["buffer_used_bytes"] > template.stat().st_size)
        metrics = node.metrics()
        assert (metrics['state{state="READY"}'], metrics["events_total"]) == (1, 0)
        assert metrics['distribution_count{name="ks_mass"}'] == 0


@needs_prometheus
def test_prometheus_scrapes_the_node(busy_node, tmp_path):
    subprocess.run(["promtool", "check", "metrics"], input=fetch(busy_node.url + "metrics").encode(), check=True)
    target = {"targets": ["{}:{}".format(*address_of(busy_node))]}
    job = {"job_name": "blau", "scrape_interval": "1s", "static_configs": [target]}
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    log = tmp_path / "prometheus.log"
    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0"]
    with log.open("w") as file:
        server = subprocess.Popen(["prometheus", *options], cwd=tmp_path, stderr=file)

    def query(expression):
        url = f"http://{address}/api/v1/query?query={urllib.parse.quote(expression)}"
        return json.loads(fetch(url))["data"]["result"]

    def value(expression):
        (result,) = query(expression)
        return float(result["value"][1])

    try:
        wait_until(lambda: server.poll() is not None or "ready to receive web requests" in log.read_text())
        assert server.poll() is None, log.read_text()
        address = wait_until(lambda: re.search(r'"Listening on" address=(\S+)', log.read_text()))[1]
        wait_until(lambda: query("up"))
        assert value("up") == 1
        assert value('blau_line_events_total{line="Hlt1Third"} / ignoring(line) blau_events_total') == 1 / 3
        assert value("blau_run") == 5
        assert query("blau_info")[0]["metric"]["sequence"] == SHOWN
        assert 0 < value('histogram_quantile(0.5, blau_distribution_bucket{name="velo_layer"})') < 25
    finally:
        server.kill()
        server.wait()


def test_a_line_cannot_have_a_name_that_is_not_plain(start_node, tmp_path):
    for name in ("<script>", 'Hlt1"} 1\nblau_run 9'):
        menu = write_menu(tmp_path / "hostile.json", **{name: "has_odin"})
        start_node("--monitor", 0, "--sequence", menu, waits_for="a line cannot be called").wait(2)


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_a_browser_shows_the_page_with_names_as_text(busy_node, tmp_path):
    # The browser finds no other host, and has no sandbox when root runs it.
    options = [
        "--headless",
        "--no-sandbox",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    options += [f"--user-data-dir={tmp_path / 'browser'}", "--virtual-time-budget=2500", "--dump-dom"]
    done = subprocess.run(
        ["chromium", *options, busy_node.url], capture_output=True, text=True, timeout=120, check=True
    )
    page = done.stdout.partition("<script>")[0]
    assert 'class="RUNNING">RUNNING<' in page
    assert "<img" not in page and SHOWN in html.unescape(page)
    assert "<td>Hlt1Third</td><td>8</td>" in page and "<td>refused_packets</td><td>1</td>" in page
    assert page.count("<svg") == sum(key.startswith("distribution_count") for key in busy_node.metrics())
    assert "NaN" not in page


def test_bad_requests_harm_nothing(start_node, template):
    node = start_node("--monitor", 0)
    requests = [
        b"GET /" + b"a" * 1_000_000 + b" HTTP/1.1\r\n\r\n",
        b"GET /metrics HTTP/1.1\r\n" + b"Header: value\r\n" * 10_000 + b"\r\n",
        b"POST /metrics HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n",
        b"GET /../menu.json HTTP/1.1\r\nHost: x\r\n\r\n",
        b"OPTIONS * HTTP/1.1\r\n\r\n",
        bytes(range(256)) + b"\r\n\r\n",
    ]
    for request in requests:
        with socket.create_connection(address_of(node), timeout=60) as client, contextlib.suppress(ConnectionError):
            client.sendall(request)
            assert re.match(rb"HTTP/1.[01] [45]|$", client.recv(100)), request[:40]
    for _ in range(20):
        with socket.create_connection(address_of(node)) as leaving:
            leaving.sendall(b"GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n")
    with pytest.raises(urllib.error.HTTPError, match="404"):
        fetch(node.url + "checkpoint.json")

    with contextlib.ExitStack() as silent:
        for _ in range(9):
            silent.enter_context(socket.create_connection(address_of(node))).sendall(b"GET /met")
        Producer(node, template).deliver([1])
        assert node.metrics()["events_total"] == EVENTS
        node.end()
    assert node.kept() == kept_of([1])


def test_it_listens_on_loopback_and_says_when_it_cannot(start_node):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        start_node("--monitor", taken.getsockname()[1], waits_for="Address already in use").wait(2)
    port = address_of(start_node("--monitor", 0))[1]
    with open("/proc/net/tcp") as table:
        listening = [row[1] for row in map(str.split, table) if row[3] == "0A" and row[1].endswith(f":{port:04X}")]
    assert listening == [f"0100007F:{port:04X}"]
