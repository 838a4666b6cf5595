// https://docs.kernel.org/admin-guide/pm/cpufreq.html
import type { HostFiles } from '../../host/files.js';
import { isOn, listInSys, readInteger } from '../sysfs.js';
import { CPUS } from './topology.js';

export interface Frequency {
  frequencyDriver?: string | null;
  governor?: string | null;
  turbo?: boolean | null;
  pstateMode?: string | null;
  idleStates?: boolean | null;
}

export const UNKNOWN_FREQUENCY: Required<Frequency> = {
  frequencyDriver: null,
  governor: null,
  turbo: null,
  pstateMode: null,
  idleStates: null,
};

/** All of it can change at run time. A virtual machine usually has none. */
export function readFrequency(files: HostFiles): Frequency {
  const entries = new Set(listInSys(files, CPUS));
  const switchAt = (file: string) => (files.has(file) ? isOn(files, file) : undefined);
  const hasPstate = entries.has('intel_pstate');
  const noTurbo = hasPstate ? switchAt(`${CPUS}/intel_pstate/no_turbo`) : undefined;
  const hasIntelIdle =
    entries.has('cpuidle') && files.readValue(`${CPUS}/cpuidle/current_driver`) === 'intel_idle';
  const hasScaling = files.has(`${CPUS}/cpu0/cpufreq`);
  return {
    frequencyDriver: hasScaling
      ? files.readValue(`${CPUS}/cpu0/cpufreq/scaling_driver`)
      : undefined,
    governor: hasScaling ? files.readValue(`${CPUS}/cpu0/cpufreq/scaling_governor`) : undefined,
    turbo: noTurbo === undefined ? switchAt(`${CPUS}/cpufreq/boost`) : !noTurbo,
    pstateMode: hasPstate ? files.readValue(`${CPUS}/intel_pstate/status`) : undefined,
    idleStates: hasIntelIdle
      ? Number(files.readValue('/sys/module/intel_idle/parameters/max_cstate')) > 0
      : undefined,
  };
}

/** Undefined if the CPUs differ, or have none. */
export function readCommonGovernor(files: HostFiles, online: readonly number[]) {
  const governors = new Set<string | undefined>();
  for (const cpu of online) {
    governors.add(
      files.readValue(`${CPUS}/cpu${cpu}/cpufreq/scaling_governor`) ??
        files.readValue(`${CPUS}/cpufreq/policy${cpu}/scaling_governor`),
    );
  }
  governors.delete(undefined);
  return governors.size === 1 ? [...governors][0] : undefined;
}

/** Whether Intel's Speed Select has raised some cores' base frequency above the nominal one. */
export function hasRaisedBaseFrequency(
  files: HostFiles,
  online: readonly number[],
  { modelName = '', hybrid }: { modelName?: string; hybrid: boolean },
): boolean {
  const kilohertz = online.flatMap(
    (cpu) => readInteger(files, `${CPUS}/cpu${cpu}/cpufreq/base_frequency`) ?? [],
  );
  const nominal = Math.round(Number(/@ ?([\d.]+) ?GHz/i.exec(modelName)?.[1]) * 1e6);
  if (nominal) return kilohertz.some((base) => base > nominal);
  // Newer models' names have no frequency. What one core gains, another gives up.
  return !hybrid && new Set(kilohertz).size > 1;
}
