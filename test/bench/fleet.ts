import { eventually, sleep } from '../helpers/wait.js';
import { KEY, prepareNode } from './nodes.js';

export const AGENTS = Number(process.env.BENCH_AGENTS ?? 100);
export const OUTAGE_MS = 20_000;

const timesOf = (requests) => requests.map((entry) => Date.parse(entry.requestReceivedTimestamp));

/** The most of these requests that came within one second. */
export function busiestSecond(requests) {
  const times = timesOf(requests);
  return Math.max(
    ...times.map((from) => times.filter((time) => time >= from && time < from + 1000).length),
  );
}

/** Many agents on one API server: their first labelling, their silence, and their return. */
export async function benchFleet(scope, results, cluster) {
  const nodes = [];
  while (nodes.length < AGENTS) nodes.push(await prepareNode(scope, cluster));
  let seen = 0;
  const requests = () => cluster.audit().slice(seen);
  const watchers = () =>
    new Set(
      requests()
        .filter(({ verb }) => verb === 'watch')
        .map(({ user }) => user.username),
    );
  /** The requests since the last phase, once every agent watches. */
  const phase = async () => {
    await eventually(() => sleep(500).then(() => watchers().size === AGENTS), { timeout: 90_000 });
    await sleep(1000);
    const made = requests();
    seen += made.length;
    return made;
  };
  const writesIn = (made) => made.filter(({ verb }) => verb === 'patch').length;

  const agents = [];
  for (const { start } of nodes) {
    agents.push(start());
    await sleep(100);
  }
  const first = await phase();
  const { items } = await cluster.api.get(`/api/v1/nodes?labelSelector=!${KEY}`);
  results.add(`${AGENTS} agents: Nodes left unlabelled`, items.length, { limit: 0 });
  results.add(`${AGENTS} agents: requests each, to converge`, first.length / AGENTS, { limit: 4 });
  await sleep(15_000);
  results.add(`${AGENTS} agents: requests in 15 s of rest`, requests().length, { limit: 0 });

  await cluster.server.stop();
  await sleep(OUTAGE_MS);
  await cluster.startServer();
  const back = await phase();
  const times = timesOf(back);
  const add = (name, value, options?) =>
    results.add(`After a server restart: ${name}`, value, options);
  add('requests each', back.length / AGENTS, { limit: 4 });
  add('requests in the busiest second', busiestSecond(back), { limit: AGENTS });
  add('first to last request', (Math.max(...times) - Math.min(...times)) / 1000, { unit: ' s' });
  add('writes', writesIn(back), { limit: 0 });
  add('agents that exited', agents.filter(({ running }) => !running).length, { limit: 0 });
}
