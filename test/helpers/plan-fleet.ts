// A fleet under the real chart, on which a plan can be held against what the agents then write.
import { toNodeView } from '../../src/kube/node-view.js';
import { describeValue, entryId } from '../../src/model/entries.js';
import { REPORTS_PATH } from '../../src/report/format.js';
import { createHostTree } from './host-tree.js';
import { temporaryFile } from './paths.js';
import { runProgram } from './program.js';
import { eventually } from './wait.js';

let releases = 0;

export const fileOf = (t, content) =>
  temporaryFile(t, typeof content === 'string' ? content : JSON.stringify(content), 'file.yaml');

/** Runs `plan` with one -f for each content. */
export function runPlan(t, kubeconfig, contents, ...args) {
  const files = contents.flatMap((content) => ['-f', fileOf(t, content)]);
  return runProgram(t, {
    host: createHostTree(t, {}, {}),
    args: ['plan', '--kubeconfig', kubeconfig, ...files, ...args],
  });
}

export async function planAsJson(t, kubeconfig, contents, ...args) {
  const { code, stdout, stderr } = await runPlan(t, kubeconfig, contents, '-o', 'json', ...args);
  if (!stdout) throw new Error(`plan exited ${code}: ${stderr}`);
  return { code, ...JSON.parse(stdout) };
}

/** For one Node, the value that each entry is to have, or null if it is to go. */
export function changesOn(name, groups) {
  const { changes = [] } = groups.find(({ nodes }) => nodes.includes(name)) ?? {};
  return Object.fromEntries(changes.map(({ kind, key, to }) => [entryId(kind, key), to]));
}

export function changesBetween(before, after) {
  const [old, now] = [before, after].map(
    (node) =>
      new Map([...toNodeView(node).entries].map(([id, value]) => [id, describeValue(id, value)])),
  );
  const ids = [...new Set([...old.keys(), ...now.keys()])];
  return Object.fromEntries(
    ids.filter((id) => old.get(id) !== now.get(id)).map((id) => [id, now.get(id) ?? null]),
  );
}

/** Takes what `chartTests` gives. Each host gets a Node, and an agent with its pod's token. */
export async function chartFleet(t, { helm, placePod, cluster }, hosts) {
  await helm.upgrade(t, {});
  await eventually(() => cluster().api.get(REPORTS_PATH));
  const agents = [];
  for (const host of hosts) {
    const agent = { host, ...(await placePod(t)) };
    await agent.node.create();
    // As the chart's pods do, it tolerates every taint.
    const podPath = `/api/v1/namespaces/kube-system/pods/${agent.node.name}`;
    const { tolerations } = (await cluster().api.get(podPath)).spec;
    await cluster().api.merge(podPath, {
      spec: { tolerations: [{ operator: 'Exists' }, ...tolerations] },
    });
    t.teardown(() => agent.node.delete());
    agents.push(agent);
  }
  const [{ node, pod }] = agents;
  const mayLabel = (key) =>
    pod
      .merge(`${node.path}/status?fieldManager=hostcaps&dryRun=All`, {
        metadata: { labels: { [key]: '' } },
      })
      .then(Boolean, () => false);

  return {
    agents,
    /** Each release allows a label of its own, which shows when its policy is in force. */
    async upgrade(values) {
      const key = `release.k8s.io/${releases++}`;
      const { extraKeys = [], ...rest } = values.admissionPolicy ?? {};
      await helm.upgrade(t, {
        ...values,
        admissionPolicy: { ...rest, extraKeys: [...extraKeys, key] },
      });
      await eventually(async () => (await mayLabel(key)) && !(await mayLabel(`${key}-not`)));
    },
    /** The config as the agents' pods would have it. */
    async configInForce() {
      const { data } = await cluster().api.get(
        '/api/v1/namespaces/kube-system/configmaps/hostcaps',
      );
      return data['config.yaml'];
    },
    /** Runs each agent once, and gives what it changed and the status that it left. */
    async runAgents(config) {
      const results = [];
      const waiting = [...agents];
      async function work() {
        for (let agent; (agent = waiting.shift());) {
          const before = await agent.node.get();
          const args = ['--once', '--kubeconfig', agent.kubeconfig];
          const { code, stderr } = await runProgram(t, { host: agent.host, config, args });
          t.is(code, 0, stderr);
          results[agents.indexOf(agent)] = {
            name: agent.node.name,
            changes: changesBetween(before, await agent.node.get()),
            status: await agent.node.status(),
          };
        }
      }
      await Promise.all([work(), work()]);
      return results;
    },
  };
}
