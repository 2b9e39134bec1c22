import "./styles/base.css";
import "./styles/parts.css";
import "./styles/verdict.css";
import "./styles/runs.css";
import "./styles/story.css";
import "./styles/timeline.css";
import "./styles/print.css";
import { render } from "preact";
import { type Embedded, EVIDENCE_ELEMENT, embeddedReader, type ViewerSetup } from "../report/embedded.js";
import { App } from "./app.js";
import { StoreViewer } from "./live/viewer.js";

const held: Embedded | ViewerSetup | null = JSON.parse(
  document.getElementById(EVIDENCE_ELEMENT)?.textContent ?? "null",
);
const embedded = held && "files" in held ? held : null;
const source = embedded && {
  runs: embedded.runs,
  sources: embedded.sources && embeddedReader({ files: embedded.sources }),
  open: async () => embeddedReader(embedded),
};

document.body.replaceChildren();
render(held && "store" in held ? <StoreViewer {...held} /> : <App embedded={source ?? undefined} />, document.body);
