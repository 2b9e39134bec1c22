"""Checks a store's ledger and proofs by docs/formats.md alone, and prints the ledger's head."""
import base64, hashlib, json, sys
from pathlib import Path


def sha256(data):
    return hashlib.sha256(data).digest()


def written(raw):
    return "sha256:" + raw.hex()


def r4(value):
    return sha256(json.dumps(value, sort_keys=True, ensure_ascii=False, separators=(",", ":")).encode())


def root(nodes):
    while len(nodes) > 1:
        nodes = [sha256(nodes[i] + nodes[i + 1]) if i + 1 < len(nodes) else nodes[i] for i in range(0, len(nodes), 2)]
    return nodes[0]


def climb(proof):
    node, index, width = r4(proof["leaf"]), int(proof["index"]), int(proof["batch"]["leaves"])
    path = [bytes.fromhex(sibling[7:]) for sibling in proof["path"]]
    while width > 1:
        if index % 2:
            node = sha256(path.pop(0) + node)
        elif index + 1 < width:
            node = sha256(node + path.pop(0))
        index, width = index // 2, (width + 1) // 2
    assert not path
    return node


store, head, latest = Path(sys.argv[1]), None, {}
for file in sorted(store.glob("_ledger/*/BATCH.json")):
    batch = json.loads(file.read_bytes())
    assert batch["prev"] == head
    head = written(sha256(file.read_bytes()))
    listed = (file.parent / (batch["list"][7:] + ".json")).read_bytes()
    assert written(sha256(listed)) == batch["list"]
    leaves = json.loads(listed)["runs"] + json.loads(listed)["tombstones"]
    leaves = [{key: value for key, value in leaf.items() if key != "ended"} for leaf in leaves]
    assert (batch["leaves"], batch["root"]) == (str(len(leaves)), written(root([r4(leaf) for leaf in leaves])))
    latest.update({leaf.get("id") or leaf["erased"]: (leaf, head) for leaf in leaves})

for run, (leaf, digest) in latest.items():
    if "erased" in leaf:
        proof = json.loads((store / run / "ERASED.json").read_bytes())
    else:
        assert json.loads((store / run / "MANIFEST.json").read_bytes())["chain_head"] == leaf["head"]
        proof = json.loads(base64.b64decode(json.loads((store / run / "anchors/1.json").read_bytes())["proof"]))
    assert (proof["leaf"], written(r4(proof["batch"])), written(climb(proof))) == (leaf, digest, proof["batch"]["root"])
print(len(latest), head)
