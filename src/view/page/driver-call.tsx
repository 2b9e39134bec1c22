// A query's rows, a Redis reply or a tool's result, laid out for reading.
import type { VNode } from "preact";
import type { ReadableBlock, RowTable } from "../../format/index.js";
import type { RecordInRun } from "../model/content.js";
import { summarizeDriverCall } from "../model/driver-call.js";
import { visible } from "../model/wording.js";
import { useLoaded, usePaged } from "./hooks.js";
import { Text } from "./value.js";

export function Blocks({ blocks }: { blocks: ReadableBlock[] }): VNode {
  return (
    <>
      {blocks.map((block, at) => (
        <div key={at}>
          {"table" in block && <Rows table={block.table} />}
          {"text" in block && <Text text={block.text} />}
          {"remark" in block && <p class="quiet">{visible(block.remark)}</p>}
        </div>
      ))}
    </>
  );
}

function Rows({ table: { columns, rows } }: { table: RowTable }): VNode {
  const [shown, more] = usePaged(rows, 20);
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it */}
      <div class="rows" tabIndex={0}>
        <table>
          <thead>
            <tr>
              {columns.map((name, at) => (
                <th key={at} scope="col">
                  {visible(name)}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((row, at) => (
              <tr key={at}>
                {row.map((cell, column) => (
                  <td key={column}>
                    {cell === null ? <i class="quiet">NULL</i> : cell && <Text text={cell} start={160} />}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {more}
    </>
  );
}

/** The line under a driver's call in the timeline. */
export function DriverCallLine({ place }: { place: RecordInRun }): VNode | null {
  const { request, reply } = useLoaded(() => summarizeDriverCall(place), [place.stored]).value ?? {};
  return request ? <code class="request">{visible(reply ? `${request} → ${reply}` : request)}</code> : null;
}
