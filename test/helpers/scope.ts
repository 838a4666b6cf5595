/** ava's `t.teardown` for what outlives one test: a file's cluster, the demo, the benchmark. */
export class Scope {
  #steps = [];

  teardown(step) {
    this.#steps.push(step);
  }

  async close() {
    for (const step of this.#steps.splice(0).toReversed()) await step();
  }
}

/** Runs a script's body, and cleans up after it even on Ctrl-C. */
export async function withScope(body) {
  const scope = new Scope();
  process.once('SIGINT', () => void scope.close().then(() => process.exit(130)));
  try {
    return await body(scope);
  } finally {
    await scope.close();
  }
}
