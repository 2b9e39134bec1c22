import { calendar } from "./calendar.js";
import { rekorLog } from "./rekor.js";
import { serve } from "./serve.js";
import { timeStampAuthority } from "./tsa.js";

/** One of each service on loopback, and the roots that trust them. Call `close` when done. */
export async function startServices() {
  const [tsa, ots, rekor, rekorV2] = [timeStampAuthority(), calendar(), rekorLog(1), rekorLog(2)];
  const servers = await Promise.all([tsa, ots, rekor, rekorV2].map(({ handler }) => serve(handler)));
  const urls = servers.map(({ url }) => url) as [string, string, string, string];
  return {
    tsa,
    calendar: ots,
    rekor,
    rekorV2,
    urls: { tsa: urls[0], calendar: urls[1], rekor: urls[2], rekorV2: urls[3] },
    /** Bitcoin headers come from `calendar.mine()`. */
    roots: {
      tsaRoots: [tsa.root.pem],
      sigstoreRoots: [rekor.trustedRoot(), rekorV2.trustedRoot([tsa.signer, tsa.root])],
    },
    calls: () => servers.reduce((sum, { requests }) => sum + requests.length, 0),
    close() {
      for (const server of servers) server.close();
    },
  };
}
