import test from 'ava';
import { StandIn } from '../../src/agent/stand-in.js';
import { hardware } from '../../src/probes/hardware/hardware.js';
import { stopClock } from '../helpers/clock.js';

const GPU = '10de:2330';
const reading = (name, devices, threads = 8) => ({
  state: 'ok',
  facts: { class: name, shape: `threads=${threads} devices=${devices.join()} network=` },
});
const [TWO, ONE] = [reading('two', [GPU, GPU]), reading('one', [GPU])];

function setUp(t, published?) {
  const [clock, standIn] = [stopClock(t), new StandIn(hardware)];
  const input = {
    node: published && { published: new Map(Object.entries(published)) },
    factsOf: () => ({
      devices: [{ address: '0000:01:00.0', class: '0302', vendor: '10de', device: '2330' }],
    }),
  };
  return { clock, classFor: (given) => standIn.apply(given, input).facts.class };
}

test.serial(
  'the class outlasts a device by 30 s, counted from each time that it goes',
  async (t) => {
    const { clock, classFor } = setUp(t);
    for (const given of [TWO, ONE, TWO, ONE]) {
      t.is(classFor(given), 'two');
      await clock.advance(29_000);
    }
    t.is(classFor(ONE), 'two');
    await clock.advance(1000);
    t.is(classFor(ONE), 'one');
  },
);

test.serial('any other change shows at once', (t) => {
  const { classFor } = setUp(t);
  t.deepEqual([ONE, TWO, reading('fewer', [GPU], 4)].map(classFor), ['one', 'two', 'fewer']);
});

test.serial(
  "after a restart the Node's class stands in while its labels count a missing device",
  async (t) => {
    const { clock, classFor } = setUp(t, {
      'hostcaps.dev/hardware-class': 'two',
      'pci.hostcaps.dev/0302_10de': '2',
    });
    t.is(classFor(ONE), 'two');
    t.is(classFor(ONE), 'two');
    await clock.advance(30_000);
    t.is(classFor(ONE), 'one');
  },
);

test.serial('a wrong class on the Node is replaced at once if no device is missing', (t) => {
  const { classFor } = setUp(t, {
    'hostcaps.dev/hardware-class': 'old',
    'pci.hostcaps.dev/0302_10de': '1',
  });
  t.is(classFor(ONE), 'one');
});
