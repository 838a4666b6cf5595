import { AuthorizationV1Api, type V1ResourceAttributes } from '@kubernetes/client-node';
import type { Fleet } from '../../../kube/fleet.js';

/** The names of those rights that this identity does not have. */
export async function lackingRights(
  fleet: Fleet,
  rights: Record<string, V1ResourceAttributes>,
): Promise<string[]> {
  const answers = await Promise.all(
    Object.entries(rights).map(async ([right, resourceAttributes]) => {
      const { status } = await fleet
        .api(AuthorizationV1Api)
        .createSelfSubjectAccessReview({ body: { spec: { resourceAttributes } } });
      return status?.allowed ? [] : [right];
    }),
  );
  return answers.flat();
}
