// One vector for each rule of a policy, which breaks that rule and no other.
import { anchor, upgrade } from "../../dist/anchor.js";
import { erase, seal } from "../../dist/store.js";
import { answer, callStage, load } from "./chains.js";
import { fails, unverified, withCodes } from "./expected.js";
import { altered, forge, inFolders, sha256 } from "./forge.js";

export async function policyVectors(kit, pack) {
  const run = forge([load, answer], { id: "a" });
  const store = await kit.after(inFolders({ a: run }), seal);
  const erased = await kit.after(store, (dir) => erase(dir, { ids: ["a"], reason: "asked for" }));
  const calendars = [kit.services.urls.calendar];
  const bitcoinHeaders = [];
  const late = await kit.after(run, async (dir) => {
    await anchor(dir, { calendars });
    bitcoinHeaders.push(kit.services.calendar.mine());
    await upgrade(dir, { calendars, bitcoinHeaders });
  });
  const model = { name: "ask", edit: ({ instrument }) => Object.assign(instrument, { kind: "model", id: "small-1" }) };
  const breaking = (policy, ...vector) => ({ ...fails(...vector), policy });
  return withCodes({
    "policy-require": breaking({ require: ["signed"] }, "No signature.", run, "policy-require", "signature-required"),
    "policy-models": breaking({ models: ["large-*"] }, "Another model ran.", forge([model])),
    "policy-origins": breaking({ origins: ["https://other.example"] }, "A call went elsewhere.", forge([callStage()])),
    "policy-stages-2": breaking(
      { stages: ["guard"] },
      "The guard refused.",
      forge([
        { name: "guard", edit: (record) => Object.assign(record, { outcome: { class: "refused", reason: "no" } }) },
      ]),
      "policy-stages",
    ),
    "policy-empty": { ...unverified("The policy has no rule.", run), policy: {} },
    "policy-before": breaking({ before: { load: ["answer"] } }, "The stages ran the other way round.", run),
    "policy-trust": breaking({ trust: { answer: "operator-authored" } }, "An input came from outside.", run),
    "policy-neverCopied": breaking(
      { neverCopied: { load: ["answer"] } },
      "An argument was copied from an earlier result.",
      forge([load, { ...answer, edit: ({ time }) => Object.assign(time, { started: time.ended }) }]),
    ),
    "policy-maxWindow": {
      ...breaking(
        { maxWindow: "24h" },
        "The anchor came months later.",
        altered(run, { "anchors/1.json": kit.relabel(late.get("anchors/2.json")) }),
      ),
      roots: { bitcoinHeaders },
    },
    "policy-minRetention": breaking({ minRetention: "100y" }, "A run was erased too young.", erased),
    "policy-hold": breaking({ hold: ["a"] }, "A held run was erased.", erased),
    "policy-extends": breaking({ extends: sha256("") }, "The ledger is another.", store),
    "policy-draw": breaking({ draw: { seed: "the auditor's" } }, "The maker used a seed of their own.", pack),
  });
}
