"""A node whose device goes wrong, through the steps of faulty_steps.hpp. On a GPU the failure is CUDA's own."""

import json
import os
import re

from harness import BACKEND, BUILD, EVENTS, Producer, kept_of, write_menu


def start_with_step(start_node, folder, step, *options):
    menu = write_menu(folder / "faulty.json", Hlt1Third="orbit_modulo(3) == 0")
    menu.write_text(json.dumps(json.loads(menu.read_text()) | {"algorithms": [step]}))
    environment = os.environ | {"BLAU_PLUGINS": str(BUILD / "bin/faulty_steps.so")}
    return start_node("--sequence", menu, *options, env=environment)


def test_a_failure_ends_in_error_and_another_node_goes_on(start_node, template, tmp_path):
    node = start_with_step(start_node, tmp_path, {"algorithm": "break_device", "parameters": {"event": 3 * EVENTS + 5}})
    producer = Producer(node, template)
    producer.deliver([1, 2])
    producer.send([3])
    assert producer.receipt() is None
    node.wait(3)
    assert "State: ERROR" in node.log
    assert ("the GPU failed" if BACKEND == "cuda" else "the device broke") in node.log
    assert node.kept() == kept_of([1, 2])

    node = start_node()
    Producer(node, template).deliver([3])
    node.end()
    assert node.kept() == kept_of([1, 2, 3])


def test_the_shadow_check_tells_of_a_device_that_decides_otherwise(start_node, template, tmp_path):
    node = start_with_step(start_node, tmp_path, {"algorithm": "depend_on_batch"}, "--shadow", 1)
    Producer(node, template).deliver([1])
    shadow = node.end(status=1)["node"]["shadow"]
    # The packet runs as two batches of six, and either may end first.
    assert (shadow["checked"], shadow["different"]) == (EVENTS, 2)
    # The warning may come before the last events are checked.
    assert re.search(rf"decided 2 of \d+ events otherwise, first 1:({EVENTS + 1}|{EVENTS + 7})", node.log)
