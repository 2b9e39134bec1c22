import { TRUST_CLASSES, type Trust } from "../../format/index.js";
import { badArgument } from "../errors.js";
import { checkFlag, checkKeys, checkText } from "./checks.js";
import type { LabelOptions } from "./options.js";

export const WEAKEST: Trust = TRUST_CLASSES[0];

export function weakestTrust(classes: readonly Trust[]): Trust {
  return TRUST_CLASSES.find((trust) => classes.includes(trust)) ?? WEAKEST;
}

export function checkTrust(what: string, trust: unknown): Trust | undefined {
  if (trust === undefined || TRUST_CLASSES.includes(trust as Trust)) return trust as Trust | undefined;
  throw badArgument(what, `one of ${TRUST_CLASSES.join(", ")}`, trust);
}

const LABEL_KEYS = ["name", "trust", "withhold"];

export function checkLabel(what: string, label: unknown, moreKeys: readonly string[] = []): LabelOptions {
  if (label === undefined) return {};
  if (typeof label === "string") return { trust: checkTrust(what, label) };
  checkKeys(what, label, [...LABEL_KEYS, ...moreKeys]);
  const { name, trust, withhold } = label as LabelOptions;
  return {
    name: name === undefined ? name : checkText(`${what}: name`, name),
    trust: checkTrust(`${what}: trust`, trust),
    withhold: checkFlag(`${what}: withhold`, withhold),
  };
}
