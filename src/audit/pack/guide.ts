// The pack's instructions for an auditor. They hold no text of the operator's, so no seed or run id can become a
// command.
import type { PackStatement } from "../../read/index.js";

const OPENING = `HOW TO CHECK THIS PACK

To read it, open report.html in a browser; it needs no network. That page and
this guide came from the operator, like the rest. To rely on neither, use your
own copy of stagewire (stagewire verify on the zip), or the steps below. They
need a POSIX shell, such as Git Bash, in the unpacked folder. On macOS, write
"shasum -a 256" for sha256sum. Any line that says FAIL is a finding.

1. Check the files. From then on, SHA256SUMS finds a file by its digest.

    sha256sum --quiet --strict -c SHA256SUMS || echo "FAIL: checksums"; tmp=$(mktemp -d)
    named() { grep -m1 "^\${1#sha256:}  " SHA256SUMS | cut -c67-; }
    member() { grep -o "\\"$1\\":\\"sha256:[0-9a-f]*" "$2" | cut -d: -f3; }
`;

const DRAWN = `
2. Set SEED, COUNT and HEAD (the ledger head) from your own notes, not from
   PACK.json. You should have been given HEAD before you gave the seed. Follow
   the ledger back from it, and draw the runs with the lowest SHA-256 of SEED:ID.
   If you asked for a period, set SINCE and UNTIL too, in UTC: 2026-07-01, or
   2026-07-01T14:00:00.000Z. It goes by the ledger's times. For the runs that
   were not drawn, only stagewire verify on the whole store checks those.

    : "\${SEED:?}" "\${COUNT:?}"; h=\${HEAD:?}; : >"$tmp/all"
    while [ -n "$h" ]; do
      batch=$(named "$h"); list=$(named "$(member list "$batch")")
      [ -n "$list" ] || { echo "FAIL: no whole batch $h"; break; }
      sealed=$(grep -o '"time":"[^"]*' "$batch" | cut -c9-)
      grep -o '{[^{]*"head":"[^"]*","id":"[^"]*' "$list" | sed "s/^{\\"head/{\\"ended\\":\\"$sealed\\",\\"head/" |
        LC_ALL=C awk -F'"' -v s="\${SINCE:-0}" -v u="\${UNTIL:-Z}" \\
          '$4 >= s "" && $4 < u "" { print $8 FS $12 }' >>"$tmp/all"
      h=$(member prev "$batch")
    done
    while IFS='"' read -r head id; do
      printf '%s %s %s\\n' "$(printf '%s:%s' "$SEED" "$id" | sha256sum | cut -c-64)" "$head" "$id"
    done <"$tmp/all" | LC_ALL=C sort | head -n "$COUNT" | cut -c66- >"$tmp/runs"
`;

const CHOSEN = `
2. The operator CHOSE these runs. They are no sample, and show nothing of the
   other runs. List them, each with the head that the operator states.

    sed 's/.*"runs"://' PACK.json | grep -o '"head":[^,]*,"id":"[^"]*' |
      sed 's/"head":"*//; s/"*,"id":"/ /' >"$tmp/runs"
`;

const CLOSING = `
3. Follow each run's records back from its head, and find the bytes they name.
   A run may be absent only if the ledger says that it was erased, and why.

    while read -r h id; do
      grep -rho "\\"erased\\":\\"$id\\"[^}]*}" _ledger 2>/dev/null && continue
      : >"$tmp/seen"
      while [ -n "$h" ] && record=$(named "$h") && [ -n "$record" ]; do
        for d in "\${h#sha256:}" $(member digest "$record"); do
          echo "$d" >>"$tmp/seen"
          [ -n "$(named "$d")" ] || echo "$id: no file has the digest $d"
        done
        h=$(member prev "$record")
      done
      [ -z "$h" ] && echo "$id: chain whole" || echo "FAIL: $id lacks the record $h"
      grep -E "  runs/$id/(receipts|artifacts|kept)/" SHA256SUMS |
        grep -vFf "$tmp/seen" | sed 's/^[^ ]* /FAIL: no record names/'
    done <"$tmp/runs"

   A digest with no file is a finding, unless its record says "kept":"false".
   onetrace-verify (from PyPI) is an independent checker for any folder in runs/.

These steps show that the records agree with each other and with that head. They
do not show that the records are true, who made them, or when. Signatures and
anchors speak to the last two: stagewire verify checks them against keys and
roots that you supply. cited/ holds the records of runs that these cite.
`;

/** What a pack without content still tells its reader. */
export const RECORDS_HOLD =
  "Records still hold names, times, tags, settings, facts, URLs, HTTP heads, error text, and each value's size and digest.";

const NO_CONTENT = `
This pack was made WITHOUT CONTENT, so step 3 finds no file for any digest but
the records' own.
${RECORDS_HOLD.replace(" URLs, ", " URLs,\n")}
`;

const DOCUMENTS = `It also holds the records of their ingests, with the text and the chunk list of
each document that they used. stagewire verify --require sourced traces each
claim to its document.
`;

export function guide({ draw, content, ingests }: PackStatement): string {
  return OPENING + (draw ? DRAWN : CHOSEN) + CLOSING + (content ? NO_CONTENT : ingests ? DOCUMENTS : "");
}
