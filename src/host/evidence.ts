import { withoutMacNames } from './mac-names.js';

/** What one probe saw, for `explain`. Lines are filed under subjects, which are usually facts' names. */
export class Evidence {
  /** A later line about the same file replaces an earlier one. */
  readonly #lines = new Map<string, Map<string, string>>();
  #subject = '';

  /** Files what `read` looks at under the subject. It must not be asynchronous. */
  about<T>(subject: string, read: () => T): T {
    const outer = this.#subject;
    this.#subject = subject;
    try {
      return read();
    } finally {
      this.#subject = outer;
    }
  }

  note(file: string, line: string, subject = this.#subject): void {
    this.#lines.set(subject, (this.#lines.get(subject) ?? new Map()).set(file, line));
  }

  /** The subject "" has all that was read under no other. */
  linesAbout(subject: string): string[] {
    return [...(this.#lines.get(subject)?.values() ?? [])].map(withoutMacNames);
  }
}
