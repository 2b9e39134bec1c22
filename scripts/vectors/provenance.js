// One vector for each reason code of signatures and anchors.
import { anchor, sign, upgrade } from "../../dist/anchor.js";
import { fails, passes, withCodes } from "./expected.js";
import { altered, forge, withMembers } from "./forge.js";

const SIGNATURE = "signatures/1.json";
const ANCHOR = "anchors/1.json";

export async function provenanceVectors(kit) {
  const { services, key, trust } = kit;
  const { tsa, calendar } = services.urls;
  const today = new Date().toISOString();
  const runAt = (time, id) =>
    forge([{ name: "step", edit: (r) => Object.assign(r.time, { started: time, ended: time }) }], { id });
  const [plain, other] = [runAt(today), runAt(today, "other")];
  const anchored = async (files, options) =>
    altered(await kit.after(files, (dir) => anchor(dir, options)), { [ANCHOR]: kit.relabel });

  const signed = await kit.after(plain, (dir) => sign(dir, key));
  const stamped = await anchored(plain, { tsa });
  const pending = await anchored(plain, { calendars: [calendar] });
  const bitcoinHeaders = [];
  const mined = await kit.after(plain, async (dir) => {
    await anchor(dir, { calendars: [calendar] });
    bitcoinHeaders.push(services.calendar.mine());
    await upgrade(dir, { calendars: [calendar], bitcoinHeaders });
  });
  const inBlock = altered(plain, { [ANCHOR]: kit.relabel(mined.get("anchors/2.json")) });

  const trusting = (members) => {
    const file = JSON.parse(trust);
    return { roots: { trust: [JSON.stringify({ ...file, keys: [{ ...file.keys[0], ...members }] })] } };
  };
  const tsaRoots = { roots: { tsaRoots: services.roots.tsaRoots } };
  const inBrowser = { in_browser: { result: "PASS", not_run: ["anchor-needs-node"] } };
  const signature = (members) => altered(signed, { [SIGNATURE]: withMembers(members) });

  return withCodes({
    unsigned: passes("No signature.", plain),
    "signature-malformed": fails("A signature file is empty.", altered(plain, { [SIGNATURE]: "{}" })),
    "signature-other-head": fails("Another run's signature.", altered(other, { [SIGNATURE]: signed.get(SIGNATURE) })),
    "signature-invalid": fails("A signature of zeros.", signature({ signature: Buffer.alloc(64).toString("base64") })),
    "signature-unsupported": passes("Another algorithm.", signature({ alg: "rsa" })),
    "key-untrusted": passes("A good signature, and no trust file.", signed),
    "key-outside-window": {
      ...passes("The key's window ended earlier.", signed),
      ...trusting({ valid_from: undefined, valid_until: "2020-01-01" }),
    },
    "key-compromised": {
      ...passes("The key is compromised, and no anchor dates the run.", signed),
      ...trusting({ valid_until: "2099-01-01", compromised: true }),
    },
    "signature-required": { ...fails("No signature, where one is required.", plain), require: ["signed"] },

    unanchored: passes("No anchor.", plain),
    "anchor-malformed": fails("An anchor file is empty.", altered(plain, { [ANCHOR]: "{}" })),
    "anchor-other-head": fails("Another run's anchor.", altered(other, { [ANCHOR]: inBlock.get(ANCHOR) })),
    "anchor-invalid": {
      ...fails(
        "The file states another time than its proof.",
        altered(inBlock, { [ANCHOR]: withMembers({ asserted_time: "2020-01-01T00:00:00Z" }) }),
      ),
      roots: { bitcoinHeaders },
    },
    "anchor-unsupported": passes(
      "An unknown method.",
      altered(pending, { [ANCHOR]: withMembers({ method: "other" }) }),
    ),
    "anchor-needs-node": {
      ...passes("RFC 3161, which a browser does not check.", stamped),
      ...tsaRoots,
      not_run: [],
      ...inBrowser,
    },
    "anchor-untrusted": passes("A proof in a block, and no block headers.", inBlock),
    "anchor-pending": passes("A calendar's promise.", pending),
    "anchor-no-time": passes("A git commit.", await anchored(plain, { git: { remote: kit.bareRepository() } })),
    "anchor-before-record": {
      ...fails("A record claims a time after its anchor.", await anchored(runAt("2099-01-01T00:00:00Z"), { tsa })),
      ...tsaRoots,
      ...inBrowser,
    },
    "anchor-required": { ...fails("No anchor, where one is required.", plain), require: ["anchored"] },
  });
}
