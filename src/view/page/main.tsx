import "./styles/base.css";
import "./styles/parts.css";
import "./styles/verdict.css";
import "./styles/runs.css";
import "./styles/story.css";
import "./styles/timeline.css";
import "./styles/print.css";
import { render } from "preact";
import { type Embedded, EVIDENCE_ELEMENT, embeddedReader } from "../report/embedded.js";
import { App } from "./app.js";

const embedded: Embedded | null = JSON.parse(document.getElementById(EVIDENCE_ELEMENT)?.textContent ?? "null");
const source = embedded && {
  runs: embedded.runs,
  sources: embedded.sources && embeddedReader({ files: embedded.sources }),
  open: async () => embeddedReader(embedded),
};

document.body.replaceChildren();
render(<App embedded={source ?? undefined} />, document.body);
