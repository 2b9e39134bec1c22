import { keygen, type NewKey } from "../../anchor/index.js";
import { defineCommand, JSON_FLAG, valueFlag } from "../command.js";
import { printResult, safeLine } from "../terminal.js";

export default defineCommand({
  summary: "Make a signing key, and list it in a trust file",
  operands: ["KEY_FILE"],
  flags: {
    trust: valueFlag("FILE", "List the key in this trust file, which is made if need be"),
    label: valueFlag("NAME", "The key's name there (default: the key file's name)"),
    retire: valueFlag("KEY", "The label or id of the key that the new one replaces"),
    "retire-at": valueFlag("TIME", "When the old key's window ends (default: now)"),
    json: JSON_FLAG,
  },
  notes: [
    "The key is Ed25519 in PKCS #8 PEM, with mode 0600. It is never printed, and no file is overwritten. A key " +
      "from `openssl genpkey -algorithm ed25519` signs too, if it has no passphrase.",
    "In the trust file, a key's valid_from and valid_until are optional and inclusive. Each is a time with a " +
      "zone, or a date, which means 00:00 UTC. An unknown member is an error, so that a misspelling cannot leave a " +
      "key valid.",
  ],
  examples: [
    "stagewire keygen keys/2026.pem --trust trust.json --label pipeline-2026",
    "stagewire keygen keys/2027.pem --trust trust.json --label pipeline-2027 --retire pipeline-2026",
  ],
  async run([file], { trust, label, retire, "retire-at": retireAt, json }) {
    const key = await keygen(file as string, { trust, label, retire, retireAt });
    printResult(key, json, () => keygenView(key, trust));
    return 0;
  },
});

function keygenView({ file, key_id, listed, retired }: NewKey, trust?: string): string {
  return [
    `Wrote the private key to ${file}. Keep it out of your store and your repository.`,
    `Key id: ${key_id}`,
    listed
      ? `Listed in ${trust} as ${JSON.stringify(listed.label)}. Give that file to whoever verifies your runs.`
      : "Its signatures pass only once a trust file lists this id.",
    ...(retired ? [`Retired ${JSON.stringify(retired.label)}: valid for runs until ${retired.valid_until}.`] : []),
  ]
    .map(safeLine)
    .join("\n");
}
