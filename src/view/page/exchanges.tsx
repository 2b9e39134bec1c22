import type { VNode } from "preact";
import type { Exchange } from "../../format/index.js";
import type { Place } from "../model/content.js";
import { turnsOf } from "../model/turns.js";
import { visible } from "../model/wording.js";
import { TurnBody } from "./conversation.js";
import { Fold } from "./fold.js";
import { useLoaded, usePaged } from "./hooks.js";
import { Notice, Vouched } from "./marks.js";
import { Messages } from "./messages.js";
import { Value } from "./value.js";

export function Exchanges({ place, exchanges }: { place: Place; exchanges: Exchange[] }): VNode {
  const turns = useLoaded(() => turnsOf(place.run), [place.run]).value;
  const [shown, more] = usePaged(exchanges, 10);
  return (
    <>
      {shown.map((exchange, at) => {
        const turn = turns?.find((turn) => turn.exchange === exchange);
        return (
          <div key={at} class="turn">
            <p>
              <code>{visible(`${exchange.method} ${exchange.url}`)}</code>{" "}
              <b>{visible(exchange.status ?? "no response")}</b>
            </p>
            {turn && <TurnBody turn={turn} />}
            {turn && (
              <Fold summary="Settings of the call">
                <Vouched altered={turn.altered.has(exchange.request)}>
                  <Value value={turn.call.parameters} />
                </Vouched>
              </Fold>
            )}
            {!turn && exchange.state !== "complete" && <Notice>{visible(`It broke off: ${exchange.reason}`)}</Notice>}
            <Messages place={place} exchange={exchange} />
          </div>
        );
      })}
      {more}
    </>
  );
}
