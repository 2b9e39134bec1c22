"""Writes one run with onetrace's own SDK: FOLDER TOP_K QUESTION."""

import sys

import onetrace

folder, top_k, question = sys.argv[1], int(sys.argv[2]), sys.argv[3]


def tool(name, **config):
    return onetrace.pkg(name, "onetrace", kind="function", config=config)


@onetrace.stage("search", instrument=tool("search", top_k=top_k))
def search(question):
    onetrace.constant("top_k", str(top_k))
    return [f"{question} {rank}" for rank in "abcd"][:top_k]


@onetrace.stage("prompt", instrument=tool("prompt"))
def prompt(hits):
    return {"lines": hits}


@onetrace.stage("answer", instrument=tool("answer"))
def answer(text):
    return text["lines"][0]


@onetrace.run(folder, stages=["search", "prompt", "answer"], keep_inputs=["question"])
def main(question):
    return answer(prompt(search(question)))


main(question)
