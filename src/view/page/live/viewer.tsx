// The page of `stagewire ui`: a store, read through the server that sent this page.
import "./viewer.css";
import type { VNode } from "preact";
import { visible } from "../../model/wording.js";
import type { ViewerSetup } from "../../report/embedded.js";
import { useRoute } from "../route.js";
import { ADDRESS, linkWith } from "./address.js";
import { ChartsScreen } from "./charts.js";
import { CompareScreen } from "./compare.js";
import { ListScreen } from "./list.js";
import { StoreRunScreen } from "./opened.js";

export function StoreViewer(setup: ViewerSetup): VNode {
  const route = useRoute();
  const view = ADDRESS.get("view");
  function screen(): VNode {
    if (route.run !== undefined) return <StoreRunScreen key={route.run} id={route.run} route={route} />;
    if (view === "compare") return <CompareScreen a={ADDRESS.get("a") ?? ""} b={ADDRESS.get("b") ?? ""} />;
    return view === "charts" ? <ChartsScreen {...setup} /> : <ListScreen {...setup} />;
  }
  const tab = (name: string | null, label: string): VNode => (
    <a href={linkWith({ view: name, a: null, b: null })} aria-current={view === name && !route.run && "page"}>
      {label}
    </a>
  );
  return (
    <div class="page viewer">
      <header class="masthead">
        <p>
          <b>stagewire</b> {visible(setup.store)}
        </p>
        <nav class="actions" aria-label="Views">
          {tab(null, "Runs")}
          {ADDRESS.has("tag") && tab("conversation", "Conversation")}
          {tab("charts", "Charts")}
        </nav>
      </header>
      <main>{screen()}</main>
    </div>
  );
}
