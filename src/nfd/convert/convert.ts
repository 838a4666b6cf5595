import { UsageError } from '../../model/errors.js';
import type { Part } from './documents.js';
import type { Remarks } from './remarks.js';
import { convertRules } from './rules.js';
import { convertSettings } from './settings.js';

/** Our config, as a document. The worker runs the rules of its config before those of custom.d. */
export function convertWorker(parts: readonly Part[], remarks: Remarks) {
  const [worker, another] = parts.filter((part) => part.kind === 'config');
  if (worker && another)
    throw new UsageError(`${worker.place} and ${another.place} are both worker configs; give one`);
  const place = worker?.place ?? '';
  const { interval, nfd, custom, runsRules } = convertSettings(worker?.config, place, remarks);
  const written = [
    { place: `${place}: sources.custom`, rules: custom },
    ...parts.filter((part) => part.kind === 'rules'),
  ].flatMap((list) => list.rules.map((rule, at) => ({ place: `${list.place}[${at}]`, rule })));
  if (!runsRules && written.length > 0)
    remarks.note(place, 'the rules are left out, since the source custom is turned off');
  const rules = runsRules ? convertRules(written, remarks) : [];

  const object = parts.find(({ kind }) => kind === 'object');
  if (object)
    remarks.note(object.place, "NFD's objects stay in the cluster, and nfd.objects follows them");
  return {
    ...(interval && { interval }),
    nfd: { labels: true, ...(object && { objects: true }), ...nfd },
    ...(rules.length > 0 && { rules }),
  };
}
