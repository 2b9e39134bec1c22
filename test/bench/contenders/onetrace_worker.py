"""Workload A under Python's onetrace. It speaks the protocol of ../worker.js."""

import contextlib
import io
import json
import sys
import time

import onetrace
from onetrace.emit import Instrument

NAMES = [f"step-{number}" for number in range(10)]
outputs = iter(())


def make_step(name):
    @onetrace.stage(name, instrument=Instrument(name, "function", "1.0.0", {}), rederivable=False, note="benchmark")
    def step(text):
        return next(outputs)

    return step


steps = [make_step(name) for name in NAMES]

for line in sys.stdin:
    task = json.loads(line)
    inputs, outputs = iter(task["inputs"]), iter(task["outputs"])

    @onetrace.run(task["dir"] + "/{run_id}", stages=NAMES, manifest=__file__)
    def pipeline():
        text = None
        for step in steps:
            text = step(next(inputs) if text is None or task["fresh"] else text)

    count = len(task["outputs"])
    wall, cpu = time.perf_counter(), time.process_time()
    # onetrace announces each run there.
    with contextlib.redirect_stderr(io.StringIO()):
        for _ in range(count // len(NAMES)):
            pipeline()
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(json.dumps({"latency": wall * 1000 / count, "cpu": cpu * 1000 / count}), flush=True)
