import type { Fleet } from '../../../kube/fleet.js';
import { messageOf } from '../../../model/errors.js';
import { NFD_GROUP, NFD_RESOURCES, type NfdResource } from '../../../nfd/cluster/resources.js';
import type { ObjectFacts } from '../../../nfd/objects/readings.js';
import type { HostFacts, Reading } from '../../../probes/reading.js';
import { counted } from '../../render/terminal.js';
import type { Check } from './check.js';
import { lackingRights } from './rights.js';

/** One check for each kind of NFD's objects that was asked for. */
export function checkObjects(fleet: Fleet, facts: HostFacts): Promise<Check[]> {
  return Promise.all(
    NFD_RESOURCES.flatMap((resource) => {
      const reading = facts.get(resource.reading);
      return reading ? [checkResource(fleet, resource, reading)] : [];
    }),
  );
}

async function checkResource(
  fleet: Fleet,
  { kinds: name, plural }: NfdResource,
  reading: Reading,
): Promise<Check> {
  const warning = (detail: string, remedy: string): Check => ({
    name,
    result: 'warn',
    detail,
    remedy,
  });
  if (reading.state !== 'ok')
    return warning(
      reading.error ?? '',
      'put that right, or turn nfd.objects off; until then every key that an object could give is held',
    );
  const watch = { group: NFD_GROUP, resource: plural, verb: 'watch' };
  const doubt = await lackingRights(fleet, { watch }).then(
    (lacking) => lacking.length > 0 && `cannot watch ${name}, so a change arrives late`,
    messageOf,
  );
  if (doubt)
    return warning(doubt, `grant this identity watch on ${plural}.${NFD_GROUP} in a ClusterRole`);
  return {
    name,
    result: 'ok',
    detail: counted((reading.facts as ObjectFacts).items.length, 'object'),
  };
}
