import { AdmissionregistrationV1Api, AuthenticationV1Api } from '@kubernetes/client-node';
import { requireOwnNode } from '../../../agent/own-node.js';
import { applyRequest } from '../../../agent/write-requests.js';
import { Host } from '../../../host/host.js';
import { readMachineIds } from '../../../host/identity.js';
import { isInSpec } from '../../../model/entries.js';
import { messageOf } from '../../../model/errors.js';
import type { Fleet } from '../../../kube/fleet.js';
import { ApiError, refusalIn } from '../../../kube/api-error.js';
import { UnknownContextError } from '../../../kube/credentials.js';
import { NodeClient } from '../../../kube/node-client.js';
import { nodeNameFromCredentials } from '../../../kube/node-name.js';
import type { NodeView } from '../../../kube/node-view.js';
import { FIELD_MANAGER, PAUSED_ANNOTATION } from '../../../model/keys.js';
import { nfdTracking } from '../../../nfd/tracking.js';
import type { Plan } from '../../../plan/evaluate.js';
import type { CommandOptions } from '../../inputs/command.js';
import type { Check } from './check.js';
import { lackingRights } from './rights.js';
import { openFleet } from '../../inputs/open-fleet.js';
import type { Settings } from '../../inputs/settings.js';
import { abridged } from '../../render/output.js';

// No config can name this key, so any policy that works refuses it.
const FOREIGN_KEY = 'node-restriction.kubernetes.io/hostcaps-doctor';

/** The Node, and how it was reached. */
interface Reached {
  fleet: Fleet;
  client: NodeClient;
  node: NodeView;
  user: string;
}

/** Stops at the first check that the rest depend on. */
export async function checkAccess(
  options: CommandOptions,
  { config, probing }: Settings,
): Promise<{ checks: Check[]; reached?: Reached }> {
  const checks: Check[] = [];
  let step = {
    name: 'API access',
    remedy:
      "pass --kubeconfig, and check the server's address, its CA and that the credentials are current",
  };
  try {
    const fleet = openFleet(options);
    const user = await whoAmI(fleet);
    checks.push({
      name: step.name,
      result: 'ok',
      detail: `connected as ${user ?? 'a user that this cluster does not name'}`,
    });

    step = {
      name: 'node identity',
      remedy:
        "give the Node's exact name with --node-name or NODE_NAME, and check that the kubelet has registered it",
    };
    const client = new NodeClient(
      fleet.connection,
      options.nodeName ?? (await nodeNameFromCredentials(fleet.connection)),
    );
    const rights = await checkRights(fleet, client.name, config.liftTaint);
    if (rights.result === 'fail') return { checks: [...checks, rights] };
    const { node } = await client.read();
    if (!node) throw new Error(`the Node ${client.name} is not registered`);
    requireOwnNode(await readMachineIds(new Host(probing.host)), node);
    checks.push({ name: step.name, result: 'ok', detail: `the Node ${node.name}` }, rights);
    return { checks, reached: { fleet, client, node, user: user ?? '' } };
  } catch (error) {
    // A context that does not exist is a slip of the hand, not a finding.
    if (error instanceof UnknownContextError) throw error;
    return { checks: [...checks, { ...step, result: 'fail', detail: messageOf(error) }] };
  }
}

/** Every write is a dry run. */
export async function checkWrites(reached: Reached, plan: Plan): Promise<Check[]> {
  try {
    return [
      await checkPolicy(reached, plan),
      ...(await checkTaints(reached, plan)),
      checkRivals(reached.node, plan),
    ];
  } catch (error) {
    const remedy = 'let this identity write this Node: see docs/security.md';
    return [{ name: 'admission policy', result: 'fail', detail: messageOf(error), remedy }];
  }
}

async function whoAmI(fleet: Fleet): Promise<string | undefined> {
  try {
    return (await fleet.api(AuthenticationV1Api).createSelfSubjectReview({ body: {} })).status
      ?.userInfo?.username;
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return undefined;
    throw error;
  }
}

async function checkRights(fleet: Fleet, name: string, liftTaint: boolean): Promise<Check> {
  const ownNode = {
    resource: 'nodes',
    name,
    fieldSelector: { rawSelector: `metadata.name=${name}` },
  };
  const vital = {
    'list nodes': { ...ownNode, verb: 'list' },
    'watch nodes': { ...ownNode, verb: 'watch' },
    'patch nodes/status': { resource: 'nodes', subresource: 'status', name, verb: 'patch' },
  };
  const useful = {
    'create events': { resource: 'events', namespace: 'default', verb: 'create' },
    ...(liftTaint && { 'patch nodes': { resource: 'nodes', name, verb: 'patch' } }),
  };
  const lacking = await lackingRights(fleet, { ...vital, ...useful });
  if (lacking.length === 0)
    return { name: 'rights', result: 'ok', detail: 'all that the agent needs' };
  const result = lacking.some((right) => right in vital) ? 'fail' : 'warn';
  return {
    name: 'rights',
    result,
    detail: `cannot ${lacking.join(', ')} for ${name}`,
    remedy: "use this node's kubelet credentials, or the RBAC of daemonset/hostcaps.yaml",
  };
}

async function checkPolicy({ fleet, client, node, user }: Reached, plan: Plan): Promise<Check> {
  const name = 'admission policy';
  const apply = applyRequest(client, node, plan);
  const refusal = await refusalIn(apply.dryRun(apply.edits));
  if (refusal && (await refusalIn(apply.dryRun([])))) throw refusal;
  if (refusal)
    return {
      name,
      result: 'warn',
      detail: refusal.message,
      remedy: "name the keys in the chart's config or admissionPolicy values, or drop them",
    };
  if (user.startsWith('system:node:'))
    return {
      name,
      result: 'ok',
      detail: "a kubelet's credentials are confined by NodeRestriction",
    };

  const withForeignKey = {
    ...plan,
    status: plan.status,
    entries: new Map(plan.entries).set(FOREIGN_KEY, 'true'),
  };
  // The agent's own token can try it out. Anyone else can only look for it.
  const isConfined = user.startsWith('system:serviceaccount:')
    ? await refusalIn(client.write(node, withForeignKey, { dryRun: true }))
    : await fleet
        .api(AdmissionregistrationV1Api)
        .listValidatingAdmissionPolicyBinding()
        .then(
          ({ items }) => items.some(({ metadata }) => metadata?.name?.includes('hostcaps')),
          () => false,
        );
  if (isConfined) return { name, result: 'ok', detail: "the agent's tokens are confined" };
  return {
    name,
    result: 'warn',
    detail: "found nothing that confines an agent's token to its own Node",
    remedy: 'install the chart with admissionPolicy.enabled, on Kubernetes 1.30 or later',
  };
}

/** Only where there is a taint to add, since most agents need no right to. */
async function checkTaints({ client, node }: Reached, plan: Plan): Promise<Check[]> {
  const added = plan.changes.filter(({ id, to }) => isInSpec(id) && to !== undefined);
  if (added.length === 0) return [];
  const name = 'taints';
  const refusal = await refusalIn(client.editSpec(node, added, { dryRun: true }));
  if (!refusal) return [{ name, result: 'ok', detail: 'this identity may add them' }];
  const remedy =
    "use a ServiceAccount that may patch nodes, and whose policy names the taints; a kubelet's credentials cannot taint";
  return [{ name, result: 'warn', detail: refusal.message, remedy }];
}

function checkRivals(node: NodeView, plan: Plan): Check {
  const contested = plan.skipped.filter(
    ({ reason }) => reason === 'conflict' || reason === 'unconfirmed',
  );
  const overwritten = plan.changes.filter(
    ({ id, from }) =>
      from !== undefined && node.managers.get(id)?.some((manager) => manager !== FIELD_MANAGER),
  );
  const byWhom = (id: string) => `${id} (${node.managers.get(id)?.join(', ') ?? 'no manager'})`;
  const findings = [
    contested.length + overwritten.length > 0 &&
      `others write ${abridged([...contested.map(({ key }) => key), ...overwritten.map(({ id }) => id)].map(byWhom))}`,
    nfdTracking(node.entries).length > 0 && 'Node Feature Discovery labels this Node too',
    plan.isPaused && `${PAUSED_ANNOTATION} stops all writes`,
  ].filter(Boolean);
  const name = 'competing writers';
  if (findings.length === 0) return { name, result: 'ok', detail: 'none' };
  return {
    name,
    result: 'warn',
    detail: findings.join('; '),
    remedy: 'leave each key to one writer; hostcaps explain KEY --node-name NAME shows who has it',
  };
}
