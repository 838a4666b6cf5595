// Says which GPUs a Node has.
import { groupBy } from '../../../model/collections.js';
import { IGNORE_ID } from '../../../model/entries.js';
import type { GpuFacts } from '../../../probes/gpu/gpu.js';
import { soundFacts } from '../../../probes/reading.js';
import { counted } from '../../render/terminal.js';
import type { InspectedNode } from './inspected-node.js';

export const NO_GPU = 'it has no GPU';
export const GPU_FAMILY = 'gpu.hostcaps.dev/';
const NPU_FAMILY = 'npu.hostcaps.dev/';

interface Alike {
  name: string;
  count: number;
  isNpu?: boolean;
}

/** Such as "it has 4 GPUs (nvidia-a100)". Undefined where that is not known. */
export function describeGpus(node: InspectedNode): string | undefined {
  const counts = fromLabels(node) ?? fromReport(node);
  if (!counts) return undefined;
  const kinds = counts
    .map(({ name, count, isNpu }) => `${counted(count, isNpu ? 'NPU' : 'GPU')} (${name})`)
    .toSorted();
  return kinds.length > 0 ? `it has ${kinds.join(' and ')}` : NO_GPU;
}

/** The labels are enough if they are all that the source gives, and are for at most one model. */
function fromLabels({ whySilent, owned }: InspectedNode): Alike[] | undefined {
  const { states, skipped, leaving, held } = owned.status;
  const isCount = (id: string) => id.startsWith(GPU_FAMILY) || id.startsWith(NPU_FAMILY);
  const inDoubt = [...skipped.map(({ key }) => key), ...leaving, ...held.keys()].some(isCount);
  if (whySilent || states.get('gpu') !== 'ok' || inDoubt || owned.entries.has(IGNORE_ID))
    return undefined;
  const ids = [...owned.status.published.keys()].filter(isCount).toSorted();
  const [vendor, model, more] = ids;
  if (vendor === undefined) return [];
  const [count = 0, ofModel = count] = ids.map((id) =>
    owned.hasOurValue(id) ? Number(owned.entries.get(id)) : 0,
  );
  const isOneKind = !more && (!model || model.startsWith(`${vendor}-`)) && count === ofModel;
  return isOneKind && count > 0 && vendor.startsWith(GPU_FAMILY)
    ? [{ name: (model ?? vendor).slice(GPU_FAMILY.length), count }]
    : undefined;
}

function fromReport(node: InspectedNode): Alike[] | undefined {
  const { devices }: Partial<GpuFacts> = soundFacts(node.reportedFacts()?.get('gpu')) ?? {};
  if (!devices) return undefined;
  const alike = groupBy(devices, ({ vendor, model }) => [vendor, model].filter(Boolean).join('-'));
  return [...alike].map(([name, all]) => ({
    name,
    count: all.length,
    isNpu: all[0].kind === 'npu',
  }));
}
