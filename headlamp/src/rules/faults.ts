/**
 * A refusal, split by field. Headlamp's client keeps only a Status's message, so the causes are
 * read from that.
 */

export interface Fault {
  /** Such as `spec.a.addresses[0]`, or empty if the refusal names none. */
  field: string;
  message: string;
}

const FIELD = String.raw`(?:spec|metadata)(?:\.[\w$-]+|\[[^\]]*\])*`;
const CAUSE = new RegExp(`^(${FIELD}): (.*)$`, 's');
const NEXT_CAUSE = new RegExp(`, (?=${FIELD}: )`);
const MENTION = /\bspec(?:\.\w+)+/;

export function faultsOf(message: string): Fault[] {
  // The webhook gives a line to each cause. The API server joins its own with commas.
  const lines = message.split('\n* ').slice(1);
  const joined = / is invalid: (?:\[(.*)\]|(.*))$/s.exec(message);
  const causes = lines.length > 0 ? lines : (joined?.[1] ?? joined?.[2])?.split(NEXT_CAUSE);
  return (causes ?? [message]).map(cause => {
    const [, field = '', text = cause] = CAUSE.exec(cause) ?? [];
    // A Provider's rule judges the whole spec, and its message names the field.
    return { field: (field === 'spec' && MENTION.exec(text)?.[0]) || field, message: text };
  });
}

/** The path of a property or an item, spelled as the webhook does. */
export function childPath(parent: string, key: string | number): string {
  const isPlain = typeof key === 'string' && /^[\w$-]+$/.test(key);
  return isPlain ? `${parent}.${key}` : `${parent}[${JSON.stringify(key)}]`;
}

export function isWithin({ field }: Fault, path: string): boolean {
  return field === path || field.startsWith(`${path}.`) || field.startsWith(`${path}[`);
}

/** The messages to show at `path`: those within it that none of the `children` shows. */
export function messagesAt(faults: Fault[], path: string, children: string[] = []): string[] {
  return faults
    .filter(fault => isWithin(fault, path) && !children.some(child => isWithin(fault, child)))
    .map(({ field, message }) => (field === path ? message : `${field}: ${message}`));
}
