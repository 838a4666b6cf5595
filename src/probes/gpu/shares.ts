// A guest may have only a share of a GPU, which has the model of the whole GPU and less memory.
import type { HostFiles } from '../../host/files.js';
import { findHypervisor } from '../cpu/hypervisor.js';
import { identify } from '../cpu/identity.js';
import { orUnknown } from '../sysfs.js';
import { isListed, type CardIds } from './ids.js';

// An NVIDIA vGPU has the device id of the whole GPU, and a subsystem id for its profile. These are
// from NVIDIA's open-gpu-kernel-modules, for the T4 and later models of models.ts.
const PROFILES = `
  1eb8/1309-1315 1eb8/1345 1eb8/1367-1369 1eb8/1375 1eb8/139a-139b
  20b0/146f-1479 20b0/160c 20b0/1840 20b2/1523-152e 20b2/160d 20b2/1841
  20b5/1591-159c 20b5/160f 20b5/183e 20b7/1589-1590 20b7/1610 20b7/183c
  20f1/1493-149d 20f1/160e 20f1/183d 20f3/17b2-17be 20f3/1842
  20f5/17bf-17cb 20f5/183f 20f6/17cc-17d7 20f6/1843
  2235/14d5-14f9 2235/1684-1688 2235/16e7 2235/2206
  2236/14b6-14d4 2236/167e-1680 2236/16e8 2236/2207
  2237/155a-1561 2237/162a-163b 2237/1810-1811 2238/16a3-16b9 2238/16e6 2238/2208
  2321/1853-1860 2322/17e2-17ef 2322/1845 2324/18d5-18e3 2329/2028-2035 2329/2047-2048
  232c/2108-2117 2330/187a-1888 2331/16d3-16de 2331/1798 2331/17f0 2331/1844
  2335/206e-207f 2337/18f2-18fd 2339/18e4-18f1 233a/1861-186e 233b/2081-2090
  2342/18c2-18c9 2348/20c2-20c9 25b6/159d-160b 25b6/1646-1657 25b6/2209-220a
  26b5/176d-1793 26b5/1818 26b5/181a 26b5/21fd 26b9/1889-18b1 26b9/21fe
  26ba/1909-1931 26ba/2200 27b6/1938-1956 27b6/2202 27b8/172f-174d 27b8/2201
  2901/21d7-21dd 2901/21ea 2941/20cb-20d2 2bb5/2160-21a7 2bb5/21ae-21c7 2bb5/21f8-21f9
  2c3a/2295-22c2 31c2/22d3-22da`;
// The highest subsystem id above. NVIDIA hands them out in rising order.
const NEWEST_PROFILE = '22da';
// The M10, M60, P4, P40, P100 and V100, whose profiles that source does not list.
const BEFORE_T4 = /^(13bd|13f2|1b38|1bb3|15f[7-9]|1db.|1df[56])$/;
// A virtual function has an id of its own, whether it is all of the GPU or a part.
const AMD_FUNCTIONS = '73ae 7461 74b5 74b6 74b9 74bc 74bd 75b0 75b3 75b8';

export function isShare(vendor: string, ids: CardIds): boolean {
  if (vendor === 'amd') return isListed(AMD_FUNCTIONS, ids);
  return vendor === 'nvidia' && isListed(PROFILES, ids);
}

/** Whether a guest cannot tell a share from a whole GPU by these ids. */
export function isAmbiguous(vendor: string, { device, subsystemDevice = '' }: CardIds): boolean {
  if (vendor === 'nvidia') return BEFORE_T4.test(device) || subsystemDevice > NEWEST_PROFILE;
  // Intel's virtual functions have the ids of the whole GPU.
  return vendor === 'intel';
}

/** It does not ask the probe `cpu`, so that the GPU labels outlast that probe being disabled. */
export function isBareMetal(files: HostFiles): boolean | null {
  const hypervisor = orUnknown(() => {
    const [identity, info] = identify(files.read('/proc/cpuinfo') ?? '', undefined);
    return findHypervisor(files, info, identity);
  });
  return hypervisor === null ? null : hypervisor === 'none';
}
