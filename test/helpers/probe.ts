import { ProbeCache } from '../../src/probes/cache.js';
import { Host } from '../../src/host/host.js';
import { Demand } from '../../src/probes/demand.js';
import { takeReading } from '../../src/probes/reading.js';
import { probeSources } from '../../src/probes/source.js';

// Port 0 cannot be dialled.
const NO_METADATA = 'http://127.0.0.1:0';

/** Runs one probe on a tree that the test made. Its labels come as a plain object. */
export async function read(
  probe,
  tree,
  {
    metadata,
    cloud = 'auto',
    criSocket,
    kubelet,
    lastVia,
    lastPublished = [],
    lastSkipped = [],
    published = {},
    inPod = false,
    environment = {},
    needed = {},
    cache = new ProbeCache(),
    demand = new Demand([], true),
  }: any = {},
) {
  const reading = await takeReading(probe, {
    host: new Host({ root: tree.root, inPod, metadataUrl: metadata?.url ?? NO_METADATA }),
    options: { cloud, criSocket, environment },
    demand,
    remember: cache.nextRound(),
    node:
      kubelet || lastVia || lastPublished.length > 0
        ? {
            kubelet: { runtimeHandlers: [], ...kubelet },
            lastVia,
            lastPublished,
            lastSkipped,
            published: new Map(Object.entries(published)),
          }
        : undefined,
    factsOf: (name) => needed[name],
    readAgain: () => {},
  });
  const [{ state, error, facts, via, offers, unknown, withheld }] = probeSources(probe, reading);
  const labels = Object.fromEntries(offers.map(({ key, value }) => [key, value]));
  return { state, error, facts, via, labels, unknown: [...unknown.named.keys()], withheld };
}
