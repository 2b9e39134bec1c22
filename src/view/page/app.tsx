import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Evidence, type EvidenceSource, openEvidence } from "../model/evidence.js";
import type { TrustedFile } from "../model/trusted.js";
import { inQuotes, visible } from "../model/wording.js";
import { droppedSource, droppedTrustedFiles } from "./dropped.js";
import { EvidenceScreen } from "./evidence.js";
import { useGoneFiles } from "./given.js";
import { Printing, useEvent, useLoaded } from "./hooks.js";
import { type OnSource, SourcePickers } from "./picker.js";
import { YourFiles } from "./verdict.js";

export function App({ embedded }: { embedded?: EvidenceSource }): VNode {
  const [source, setSource] = useState(embedded);
  const [trusted, setTrusted] = useState<TrustedFile[]>([]);
  const [printing, setPrinting] = useState(false);
  useEvent("beforeprint", () => setPrinting(true));
  useEvent("afterprint", () => setPrinting(false));
  const onSource: OnSource = (next) => {
    if (next === undefined) return;
    location.hash = "";
    setSource(next);
  };
  const { value: evidence, error } = useLoaded(async () => source && openEvidence(source), [source]);
  const given = source?.name === undefined ? trusted : [{ kind: "evidence", name: source.name }, ...trusted];
  const [gone, forgetGone] = useGoneFiles(given);
  const isWaiting = gone.length > 0 && error === undefined;
  const dragging = useDrop(onSource, evidence !== undefined || isWaiting);
  const lastOpened = useRef<Evidence | undefined>(undefined);
  lastOpened.current = evidence ?? lastOpened.current;
  const before = lastOpened.current?.source;
  return (
    <Printing.Provider value={printing}>
      <div class={dragging ? "page dragging" : "page"}>
        <header class="masthead">
          <p>
            <b>stagewire</b> evidence report
          </p>
          <p>Works offline. Nothing is sent anywhere.</p>
        </header>
        <main>
          {isWaiting && (
            <>
              <Invitation title="No verdict: your files are gone" onSource={onSource}>
                {`A page forgets its files when it is loaded again. To repeat the check, give it these again: ${visible(gone.map(({ name }) => inQuotes(name)).join(", "))}.`}
              </Invitation>
              <section class="card" aria-label="Your files">
                <YourFiles trusted={trusted} onTrusted={setTrusted} />
              </section>
              <button type="button" class="more" onClick={forgetGone}>
                Go on without them
              </button>
            </>
          )}
          {source === undefined && !isWaiting && (
            <Invitation title="Drop a zip or a folder here" onSource={onSource}>
              Give this page the evidence that you were sent: an audit pack, a store or one run. It checks that nothing
              was changed, and shows what was asked and answered.
            </Invitation>
          )}
          {error !== undefined && (
            <Invitation key={error} title="Nothing was checked" onSource={onSource} before={before}>
              {visible(error)}
            </Invitation>
          )}
          {source && !evidence && error === undefined && !isWaiting && (
            <div class="heading">
              <h1>Opening {source.name === undefined ? "the evidence" : visible(inQuotes(source.name))}…</h1>
            </div>
          )}
          {evidence && !isWaiting && (
            <EvidenceScreen evidence={evidence} trusted={trusted} onTrusted={setTrusted} onSource={onSource} />
          )}
        </main>
        <Limits />
      </div>
    </Printing.Provider>
  );
}

/** Whether a file is being held over the page. While `YourFiles` is shown, that takes the files which are its own. */
function useDrop(onSource: OnSource, showsYourFiles: boolean): boolean {
  const [dragging, setDragging] = useState(false);
  useEvent("dragover", (event) => {
    event.preventDefault();
    setDragging(event.dataTransfer?.types.includes("Files") ?? false);
  });
  useEvent("dragleave", (event) => event.relatedTarget === null && setDragging(false));
  useEvent("drop", (event) => {
    event.preventDefault();
    setDragging(false);
    if (showsYourFiles && droppedTrustedFiles(event.dataTransfer)) return;
    if (event.dataTransfer) onSource(droppedSource(event.dataTransfer));
  });
  return dragging;
}

interface InvitationProps {
  title: string;
  children: string;
  /** The evidence that was open before the user chose something that is not evidence. */
  before?: EvidenceSource;
  onSource: OnSource;
}

function Invitation({ title, children, before, onSource }: InvitationProps): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => heading.current?.focus(), []);
  return (
    <div class="invitation">
      <h1 ref={heading} tabIndex={-1}>
        {title}
      </h1>
      <p class="lede">{children}</p>
      <SourcePickers primary onSource={onSource} />
      {before && (
        <button type="button" class="link" onClick={() => onSource(before)}>
          Back to {before.name === undefined ? "the copy inside this page" : visible(inQuotes(before.name))}
        </button>
      )}
    </div>
  );
}

const LIMITS = [
  [
    "Whether an answer is right.",
    "A record holds what the recorder saw and what the operator declared. It can be intact and still be wrong.",
  ],
  [
    "What was never recorded.",
    "A run that the operator kept out of the ledger, or work done outside any stage, leaves no trace here.",
  ],
  [
    "Anything that needs the network.",
    "It cannot ask whether a certificate was revoked, or whether a git commit was published. It does not run the pipeline again.",
  ],
  [
    "Itself.",
    "It runs the same checks as the stagewire verify command, but whoever gave it to you could have changed it. To be sure, get an empty report page from someone you trust, and give it the zip.",
  ],
];

function Limits(): VNode {
  return (
    <footer>
      <h2>What this page cannot check</h2>
      <ul>
        {LIMITS.map(([what, why]) => (
          <li key={what}>
            <b>{what}</b> {why}
          </li>
        ))}
      </ul>
    </footer>
  );
}
