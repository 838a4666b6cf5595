import type { V1Taint, V1Toleration } from '@kubernetes/client-node';

const DECIMAL_INTEGER = /^(0|-?[1-9]\d*)$/;

/** As the scheduler decides it. An operator that it does not know tolerates nothing. */
export function tolerates(toleration: V1Toleration, { key, value = '', effect }: V1Taint): boolean {
  if ((toleration.effect || effect) !== effect || (toleration.key || key) !== key) return false;
  const [operator, wanted] = [toleration.operator || 'Equal', toleration.value ?? ''];
  if (operator === 'Exists') return true;
  if (operator === 'Equal') return wanted === value;
  const [actual, bound] = [toInt64(value), toInt64(wanted)];
  if (actual === undefined || bound === undefined) return false;
  return (operator === 'Lt' && actual < bound) || (operator === 'Gt' && actual > bound);
}

/** Kubernetes takes no plus sign and no leading zero. */
function toInt64(text: string): bigint | undefined {
  if (!DECIMAL_INTEGER.test(text)) return undefined;
  const number = BigInt(text);
  return BigInt.asIntN(64, number) === number ? number : undefined;
}
