// Requests, errors, latency, tokens and cost over time, with the changes of setup marked.
import type { VNode } from "preact";
import type { Period } from "../../../catalog/index.js";
import { counted, DAY, grouped } from "../../../util/index.js";
import { formatTime, visible } from "../../model/wording.js";
import type { ViewerSetup } from "../../report/embedded.js";
import { Fold, Notice, Section } from "../marks.js";
import { linkToView, linkWith, type QueryAnswer } from "./address.js";
import { FilterForm } from "./filters.js";
import { useFollowed } from "./follow.js";
import { Heading, Pending } from "./parts.js";

type Shown = QueryAnswer<"activity">;

interface Measure {
  title: string;
  /** `undefined` where it is not known. */
  of(period: Period): number | undefined;
  written(value: number): string;
}

const milliseconds = (value: number): string => `${grouped(value)} ms`;
const MEASURES: Measure[] = [
  { title: "Requests", of: ({ runs }) => runs, written: grouped },
  { title: "Errors", of: ({ errors }) => errors, written: grouped },
  { title: "Median latency", of: ({ median }) => median, written: milliseconds },
  { title: "95th percentile latency", of: ({ p95 }) => p95, written: milliseconds },
  { title: "Tokens", of: ({ usage }) => usage && usage.input + usage.output, written: grouped },
  {
    title: "Estimated cost",
    of: ({ usage }) => usage?.knownCost ?? undefined,
    written: (value) => `$${value >= 1 ? value.toFixed(2) : Number(value.toPrecision(2))}`,
  },
];

const LEAST_BARS = 12;

const iso = (time: number): string => new Date(time).toISOString();
const textOf = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value)).slice(0, 200);

function lengthText(length: number): string {
  const units = [
    ["day", DAY],
    ["hour", 3_600_000],
    ["minute", 60_000],
  ] as const;
  const [unit, size] = units.find(([, size]) => length >= size) ?? ["second", 1000];
  return counted(length / size, unit);
}

export function ChartsScreen({ filters }: ViewerSetup): VNode {
  const loaded = useFollowed("activity");
  const shown = loaded.value;
  return (
    <>
      <Heading>
        <h1>Over time</h1>
      </Heading>
      <FilterForm fields={filters} />
      <Pending of={loaded} />
      {shown && (shown.periods.length > 0 ? <Charts shown={shown} /> : <p class="quiet">There is no run to draw.</p>)}
    </>
  );
}

function Charts({ shown }: { shown: Shown }): VNode {
  const { periods, changes, changeCount, unsearched, isComplete } = shown;
  const unpriced = periods.reduce((sum, { usage }) => sum + (usage?.unpriced ?? 0), 0);
  return (
    <>
      {(!isComplete || unpriced > 0) && (
        <Notice>
          {unsearched > 0 && `${counted(unsearched, "run")} may be missing from these figures, wholly or in part. `}
          {!isComplete && "Some tokens may not be counted. "}
          {unpriced > 0 && `The cost leaves out ${counted(unpriced, "call")} without a known price.`}
        </Notice>
      )}
      <p class="quiet count">Each bar is {lengthText(shown.length)}. A request is one run.</p>
      <div class="charts">
        {MEASURES.map((measure) => (
          <Chart key={measure.title} measure={measure} shown={shown} />
        ))}
      </div>
      <Fold summary="The figures, with a link to each period's runs">
        <Figures shown={shown} />
      </Fold>
      <Section title="Changes" lede="A dashed line marks the first use of a new version, setting, code or model.">
        {changeCount === 0 && <p class="quiet">There are none among these runs.</p>}
        {changeCount > changes.length && (
          <p class="quiet">
            These are the last {changes.length} of {grouped(changeCount)}.
          </p>
        )}
        <ol class="differences">
          {changes.map(({ started, stage, what, from, to, before, after }, at) => (
            <li key={at}>
              <span class="quiet">{formatTime(started)}</span> <b>{visible(stage)}</b> {what}{" "}
              <code>{visible(`${textOf(from)} → ${textOf(to)}`)}</code>{" "}
              <a href={linkToView({ view: "compare", a: before, b: after })}>Compare</a>
            </li>
          ))}
        </ol>
      </Section>
    </>
  );
}

function Chart({ measure, shown: { periods, length, changes } }: { measure: Measure; shown: Shown }): VNode {
  const to = (periods.at(-1)?.start ?? 0) + length;
  const from = Math.min(periods[0]?.start ?? 0, to - LEAST_BARS * length);
  const x = (time: number): number => (100 * (time - from)) / (to - from);
  const width = x(from + length);
  const known = periods.flatMap((period) => measure.of(period) ?? []);
  const most = Math.max(0, ...known);
  const peak = known.length > 0 ? `Peak ${measure.written(most)}` : "None known";
  return (
    <figure class="card padded">
      <figcaption>
        <b>{measure.title}</b> <small>{peak}</small>
      </figcaption>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label={`${measure.title}. ${peak}.`}>
        {periods.map((period) => {
          const value = measure.of(period);
          if (!value) return null;
          const height = (96 * value) / most;
          return (
            <rect
              key={period.start}
              x={x(period.start) + width * 0.1}
              width={width * 0.8}
              y={100 - height}
              height={height}
            >
              <title>{`${formatTime(iso(period.start))}: ${measure.written(value)}`}</title>
            </rect>
          );
        })}
        {changes.map(({ started, stage, what }, at) => (
          <path key={at} class="change" d={`M${x(Date.parse(started))} 0v100`}>
            <title>{visible(`${stage}: new ${what}`)}</title>
          </path>
        ))}
      </svg>
      <p class="axis">
        <small>{formatTime(iso(from))}</small>
        <small>{formatTime(iso(to))}</small>
      </p>
    </figure>
  );
}

function Figures({ shown: { periods, length } }: { shown: Shown }): VNode {
  return (
    <div class="figures">
      <table>
        <thead>
          <tr>
            {["From", ...MEASURES.map(({ title }) => title)].map((title) => (
              <th key={title}>{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {periods.map((period) => (
            <tr key={period.start}>
              <td>
                <a href={linkWith({ view: null, since: iso(period.start), until: iso(period.start + length) })}>
                  {formatTime(iso(period.start))}
                </a>
              </td>
              {MEASURES.map(({ title, of, written }) => {
                const value = of(period);
                return <td key={title}>{value === undefined ? "–" : written(value)}</td>;
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
