// The verdict, and under it separate questions, so that a pass on one cannot be read as a pass on another.
import type { ComponentChildren, Ref, VNode } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../util/index.js";
import type { Row } from "../../verify/index.js";
import type { CheckedEvidence } from "../model/check.js";
import type { Evidence } from "../model/evidence.js";
import { explainedProblems } from "../model/findings.js";
import { testedRules } from "../model/rules.js";
import { checkedByText, savedResult } from "../model/saved-result.js";
import {
  readTrusted,
  TRUSTED_KINDS,
  type TrustedFile,
  type TrustedKind,
  trustedKindsFor,
  withTrusted,
} from "../model/trusted.js";
import { QUESTIONS, verdictOf } from "../model/verdict.js";
import { inQuotes, sentence, visible } from "../model/wording.js";
import { ProblemList } from "./checks.js";
import { droppedTrustedFiles } from "./dropped.js";
import { useEvent } from "./hooks.js";
import { Digest, Icon, Notice, ResultMark } from "./marks.js";
import { type OnSource, Picker, SourcePickers } from "./picker.js";
import { save } from "./save.js";

interface TrustProps {
  trusted: TrustedFile[];
  onTrusted(files: TrustedFile[]): void;
}

interface Props {
  checked: CheckedEvidence;
  subject: string;
  /** The evidence as a whole failed, so no part of it is green. */
  isDoubted: boolean;
  children: ComponentChildren;
}

export function VerdictPanel({ checked, subject, isDoubted, children }: Props): VNode {
  const { tone: own, headline, caveats, answers } = verdictOf(checked, subject);
  const tone = isDoubted && own === "pass" ? "none" : own;
  return (
    <div class={`verdict ${tone}`} data-result={checked.result}>
      <div class="headline">
        <Icon tone={tone} />
        <div>
          <h2>{visible(headline)}</h2>
          <ProblemList findings={explainedProblems(checked)} />
          {caveats.length > 0 && <p class="caveats">{caveats.map(sentence).join(" ")}</p>}
          {children}
        </div>
      </div>
      <div class="questions">
        {QUESTIONS.map(([name, question]) => {
          const answer = answers[name];
          return (
            answer && (
              <div key={name} class="question" data-result={answer.result}>
                <h3>
                  {question} <ResultMark result={answer.result} />
                </h3>
                <p>{visible(answer.text)}</p>
              </div>
            )
          );
        })}
      </div>
      <Rules checked={checked} />
    </div>
  );
}

function Rules({ checked }: { checked: CheckedEvidence }): VNode | null {
  const tested = testedRules(checked);
  if (tested.length === 0) return null;
  return (
    <div class="rules">
      <h3>Rules tested</h3>
      <ul>
        {tested.map(({ rule, terms, result }) => (
          <li key={rule}>
            <ResultMark result={result} /> <b>{rule}</b>: {visible(terms)}
          </li>
        ))}
      </ul>
    </div>
  );
}

interface KeepProps {
  /** All the evidence, whichever run is open. */
  checked: CheckedEvidence;
  subject: string;
  trusted: TrustedFile[];
}

export function KeepResult({ checked, subject, trusted }: KeepProps): VNode {
  const text = (): string => savedResult(checked, subject, trusted, STAGEWIRE_VERSION);
  return (
    <div class="keep">
      <p>
        <span>{checkedByText(checked, STAGEWIRE_VERSION)}</span>
        <button type="button" onClick={() => save("stagewire-result.txt", text())}>
          Save the result
        </button>
        <button type="button" onClick={() => print()}>
          Print
        </button>
      </p>
    </div>
  );
}

/** Says which bytes were checked. A page cannot see the files that lie beside it. */
export function WhatWasChecked({
  evidence,
  rows,
  onSource,
}: {
  evidence: Evidence;
  rows: Row[];
  onSource: OnSource;
}): VNode {
  const { name } = evidence.source;
  const isPartOfMore =
    evidence.kind !== "pack" && rows.some(({ code }) => code === "ledger-absent" || code === "batch-missing");
  return (
    <div class="scope">
      <p>
        {name === undefined
          ? "This page checked only the copy that it carries. If you were also given a zip or a folder, that has not been checked: choose it, or drop it here."
          : `This page checked ${visible(inQuotes(name))}, which you gave it, and shows what is in there.`}
        {name !== undefined && isPartOfMore && (
          <b> Its ledger is not all here. If you chose a folder inside a pack or a store, choose the whole instead.</b>
        )}
      </p>
      <SourcePickers onSource={onSource} />
    </div>
  );
}

const ADDERS: [label: string, kinds: TrustedKind[]][] = [
  ["Add a trust file…", ["trust"]],
  ["Add roots…", ["tsaRoots", "sigstoreRoots", "bitcoinHeaders"]],
  ["Add a policy…", ["policy"]],
];

export function YourFiles({ trusted, onTrusted }: TrustProps): VNode {
  const [refusal, setRefusal] = useState<string>();
  const [replaced, setReplaced] = useState<TrustedFile>();
  async function add(files: File[], kinds?: TrustedKind[]): Promise<void> {
    let all = trusted;
    for (const file of files) {
      try {
        all = withTrusted(all, await readTrusted(file, kinds ?? trustedKindsFor(file.name)));
      } catch (error) {
        return setRefusal(`Nothing was added, as ${inQuotes(file.name)} cannot be used. ${messageOf(error)}`);
      }
    }
    setRefusal(undefined);
    setReplaced(trusted.find(({ kind, digest }) => kind === "policy" && !all.some((file) => file.digest === digest)));
    if (all !== trusted) onTrusted(all);
  }
  function remove(file: TrustedFile): void {
    setReplaced(undefined);
    onTrusted(trusted.filter((other) => other !== file));
  }
  useEvent("drop", ({ dataTransfer }) => {
    const files = droppedTrustedFiles(dataTransfer);
    if (files) add(files);
  });
  return (
    <div class="yours">
      <p class="adders">
        <span>To check more, use files from a source that you trust:</span>
        {ADDERS.map(([label, kinds]) => (
          <Picker
            key={label}
            takes={kinds.includes("policy") ? undefined : "several"}
            onPick={(files) => add(files, kinds)}
          >
            {label}
          </Picker>
        ))}
      </p>
      {trusted.map((file) => (
        <p key={file.kind + file.digest}>
          Using your {TRUSTED_KINDS[file.kind]} <b>{visible(file.name)}</b> <Digest of={file.digest} />
          {file.kind === "policy" && replaced && <span>It replaced {visible(inQuotes(replaced.name))}.</span>}
          <button type="button" class="link" onClick={() => remove(file)}>
            Remove<span class="spoken"> {visible(file.name)}</span>
          </button>
        </p>
      ))}
      <div role="alert">{refusal && <Notice tone="fail">{visible(refusal)}</Notice>}</div>
    </div>
  );
}

export function Checking({ progress }: { progress: Ref<HTMLProgressElement> }): VNode {
  return (
    <div class="checking">
      <h2>Checking every record…</h2>
      <p class="quiet">Do not rely on what is below until this has finished.</p>
      <progress ref={progress} value={0} aria-label="Checking" />
    </div>
  );
}
