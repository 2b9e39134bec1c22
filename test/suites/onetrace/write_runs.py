"""Writes one run of each shape with onetrace's own SDK, into the folder given."""

import sys
from pathlib import Path

import onetrace
from onetrace.emit import Instrument, Recorder, Refusal

store = Path(sys.argv[1])
TOOL = Instrument("tool", "function", "1.0.0", {"top_k": "2"})


def recorder(name, stages, policy="fail-closed", **options):
    return Recorder(store / name, stages, manifest=__file__, policy=policy, run_id=name, **options)


def work(*sources):
    def stage(ctx):
        for node in sources:
            ctx.read_receipt(node)
        ctx.read_memory("é\n".encode(), "text/plain", "question")
        ctx.constant("top_k", "2")
        ctx.assertion("hits", "1")
        return ctx.write("answer.txt", b"forty-two\n", "text/plain")

    return stage


def raising(error):
    def stage(ctx):
        raise error

    return stage


def linear(name, called="abc", **options):
    run = recorder(name, ["a", "b", "c"], **options)
    for stage in called:
        run.run_stage(stage, TOOL, work())
    run.close()


def ending_in(name, error):
    run = recorder(name, ["a", "b"])
    run.run_stage("a", TOOL, work())
    try:
        run.run_stage("b", TOOL, raising(error))
    except type(error):
        pass
    run.close()


def edges(*pairs):
    return [{"from": source, "to": target} for source, target in pairs]


linear("linear")
linear("stopped-early", "ab")
linear("optional", "ac", optional_stages=["b"])
linear("outputs-not-kept", keep_outputs=False)
ending_in("refused", Refusal("no evidence"))
ending_in("failed", ValueError("no luck"))

run = recorder("parallel", ["a", "b", "c"], topology=True, declared_edges=edges("ac", "bc"))
run.run_stage("b", TOOL, work())
run.run_stage("a", TOOL, work())
run.run_stage("c", TOOL, work("a", "b"))
run.close()

loop = [*edges("ab"), {"from": "b", "to": "a", "repeats": "true"}]
run = recorder("loop", ["a", "b"], topology=True, declared_edges=loop)
run.run_node("a", "1", TOOL, work())
run.run_node("b", "1", TOOL, work("a#1"))
run.run_node("a", "2", TOOL, work("b#1"))
run.close()

run = recorder("repeated", ["a"], topology=True)
for instance in range(120):
    run.run_node("a", f"call-{instance}", TOOL, work())
run.close()

run = recorder("gap", ["a", "b", "c"], policy="fail-open")
run.run_stage("a", TOOL, work())
run.gap("b", "the disk was full")
run.run_stage("c", TOOL, work())
run.close()

run = recorder("boundary", ["a", "b"])
run.boundary("b", "external service")
run.run_stage("a", TOOL, work())
run.close()

run = recorder("edge-in-a-line", ["a", "b"])
run.run_stage("a", TOOL, work())
run.run_stage("b", TOOL, work("a"))
run.close()


@onetrace.stage("split", instrument=TOOL, keep_inputs=["text"])
def split(text):
    return text.split()


@onetrace.stage("measure", instrument=TOOL, repeats=True)
def measure(word):
    return len(word)


@onetrace.stage("total", instrument=TOOL)
def total(lengths):
    return sum(lengths)


@onetrace.run(str(store / "decorated"), stages=["split", "measure", "total"], manifest=__file__)
def pipeline(text):
    return total([measure(word) for word in split(text)])


pipeline("three short words")
