/** What one probe remembers between readings. A key that a reading does not use is forgotten. */
export class ProbeCache {
  #values = new Map<string, unknown>();

  nextRound() {
    const earlier = this.#values;
    const values = (this.#values = new Map<string, unknown>());
    return <T>(key: string, read: () => T): T => {
      if (values.has(key)) return values.get(key) as T;
      const value = earlier.has(key) ? (earlier.get(key) as T) : read();
      // What is unknown, or has failed, is tried again.
      if (value !== null) values.set(key, value);
      if (value instanceof Promise) value.catch(() => values.delete(key));
      return value;
    };
  }
}
