// Text from a host or a Node is escaped here, so that it cannot forge a line or drive a terminal.

/** Shows as escapes the controls, and the marks that end a line or change the direction of text. */
export function printable(text: string): string {
  if (!/[^ -~]/.test(text)) return text;
  return text.replaceAll(
    /[\p{Cc}\p{Cs}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** For text whose line breaks are its own layout. */
export function printableLines(text: string): string {
  if (!/[^\n -~]/.test(text)) return text;
  return text.split('\n').map(printable).join('\n');
}

/** JSON that is safe to print. The API server reads an apply as YAML, which refuses such characters. */
export function toJson(value: unknown, indent?: number): string {
  // Any line break here is the layout's, since JSON escapes those inside text.
  return printableLines(JSON.stringify(value, undefined, indent));
}

/** Cuts text to a length that suits a message, and marks the cut. */
export function clipped(text: string, length = 80): string {
  return text.length > length ? `${text.slice(0, length)}...` : text;
}

export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}
