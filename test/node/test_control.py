import struct

import pytest
import zmq
from harness import EVENTS, Producer, blau, kept_of


@pytest.fixture
def steering():
    with zmq.Context() as context, context.socket(zmq.PAIR) as pair:
        pair.setsockopt(zmq.RCVTIMEO, 60_000)
        pair.setsockopt(zmq.LINGER, 0)
        pair.bind("tcp://127.0.0.1:*")
        yield pair


def steered(start_node, steering, *options, state="READY"):
    node = start_node("--control", steering.last_endpoint.decode(), *options, waits_for=f"State: {state}")
    assert steering.recv_string() == state
    return node


def order(steering, *frames):
    steering.send_multipart(frames)
    return steering.recv_string()


def test_it_stops_and_starts_with_packets_in_flight(start_node, steering, template):
    node = steered(start_node, steering)
    producer = Producer(node, template)
    producer.send([1, 2])
    assert not list(node.output.glob("*.mdf*"))
    assert order(steering, b"START") == "RUNNING"
    producer.send([3, 4])
    assert order(steering, b"STOP") == "READY"
    assert node.kept() == kept_of([1, 2, 3, 4])

    producer.send(range(5, 20))
    assert order(steering, b"START") == "RUNNING"
    assert order(steering, b"STOP", struct.pack("<f", 0)) == "READY"
    early = node.kept()
    assert early == kept_of(range(1, 1 + len(early) // 4))
    assert order(steering, b"START") == "RUNNING"
    assert [producer.receipt() for _ in range(19)] == [(number, False) for number in range(1, 20)]
    assert order(steering, b"STOP") == "READY"
    assert order(steering, b"RESET") == "NOT_READY"
    node.wait(0)
    assert node.kept() == kept_of(range(1, 20))


def test_unknown_messages_are_counted_and_change_nothing(start_node, steering, template):
    node = steered(start_node, steering)
    for frames in ([b"start"], [b"STOP"], [b"START", b"now"], [b""], [bytes(1_000_000)]):
        steering.send_multipart(frames)
    assert order(steering, b"START") == "RUNNING"
    Producer(node, template).deliver([1])
    summary = node.end()
    assert (summary["events"], summary["node"]["refused_messages"]) == (EVENTS, 5)


def test_a_node_that_cannot_start_says_so(start_node, steering):
    steered(start_node, steering, "--sequence", "nonsense", state="ERROR").wait(2)


def test_an_unknown_option_is_refused_by_name():
    assert "Did you mean '--listen'" in blau("node", "--lisen", 0, status=2).stderr


def test_sigterm_drains_what_has_arrived(start_node, template):
    node = start_node()
    producer = Producer(node, template)
    producer.send(range(1, 20))
    assert producer.receipt() == (1, False)
    packets = node.end()["node"]["packets"]
    assert list(iter(producer.receipt, None)) == [(number, False) for number in range(2, packets + 1)]
    assert node.kept() == kept_of(range(1, packets + 1))
