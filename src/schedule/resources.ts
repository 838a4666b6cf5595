// Extended resources, as the scheduler counts them.
import type { V1Container, V1PodSpec } from '@kubernetes/client-node';
import { parseQuantity } from '../model/quantity.js';

/** Whole amounts by the resource's name. */
export type Amounts = ReadonlyMap<string, bigint>;

const BILLION = 10n ** 9n;

/** Those under kubernetes.io, where NFD puts its own, are counted in the same way. */
function isExtended(name: string): boolean {
  return name.includes('/');
}

/** Every resource that the pod names, extended or not. */
export function resourceNamesOf(spec: V1PodSpec): string[] {
  const named = [spec, ...(spec.initContainers ?? []), ...(spec.containers ?? [])].flatMap(
    ({ resources }) => Object.keys({ ...resources?.requests, ...resources?.limits }),
  );
  return [...new Set([...named, ...Object.keys(spec.overhead ?? {})])];
}

/** The most that the pod holds at any one time. An amount of zero asks for nothing. */
export function extendedRequestsOf(spec: V1PodSpec): Amounts {
  const amounts = resourceNamesOf(spec)
    .filter(isExtended)
    .map((name) => [name, roundedUp(peakOf(spec, name), BILLION)] as const);
  return new Map(amounts.filter(([, amount]) => amount > 0n));
}

export function amountOf(quantity: string | undefined): bigint {
  return roundedUp(billionths(quantity), BILLION);
}

function peakOf({ initContainers = [], containers, overhead }: V1PodSpec, name: string) {
  const requestOf = ({ resources }: V1Container) =>
    billionths(resources?.requests?.[name] ?? resources?.limits?.[name]);
  let [sidecars, peak] = [0n, 0n];
  // An init container runs beside the sidecars that have started before it.
  for (const container of initContainers) {
    const held = sidecars + requestOf(container);
    if (container.restartPolicy === 'Always') sidecars = held;
    if (held > peak) peak = held;
  }
  const running = containers.reduce((sum, container) => sum + requestOf(container), sidecars);
  return (running > peak ? running : peak) + billionths(overhead?.[name]);
}

/** Fractions are added up before they are rounded. */
function billionths(quantity = '0'): bigint {
  const parsed = parseQuantity(quantity);
  return parsed ? parsed.sign * roundedUp(parsed.numerator * BILLION, parsed.denominator) : 0n;
}

function roundedUp(numerator: bigint, denominator: bigint): bigint {
  return (numerator + denominator - 1n) / denominator;
}
