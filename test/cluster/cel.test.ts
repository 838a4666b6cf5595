// The API server's own CEL is the judge: an admission policy evaluates each expression.
import fc from 'fast-check';
import { FAILING, TRUE, TRUE_FROM_1_35 } from '../fixtures/cel-cases.js';
import { clusterTests } from '../helpers/cluster-tests.js';
import { planner } from '../helpers/planning.js';
import { SEED } from '../helpers/properties.js';
import { verdict } from '../helpers/rules.js';
import { eventually } from '../helpers/wait.js';

const { test, setUp } = clusterTests();
const ADMISSION = '/apis/admissionregistration.k8s.io/v1';
let policyCount = 0;

/** What Kubernetes makes of each expression: true, false or 'failed'. */
async function verdictsOfKubernetes({ api }, expressions) {
  const name = `cel-${policyCount++}`;
  await api.post(`${ADMISSION}/validatingadmissionpolicies`, {
    metadata: { name },
    spec: {
      matchConstraints: {
        objectSelector: { matchLabels: { policy: name } },
        resourceRules: [
          {
            apiGroups: [''],
            apiVersions: ['v1'],
            operations: ['CREATE'],
            resources: ['configmaps'],
          },
        ],
      },
      validations: ['false', ...expressions].map((expression, index) => ({
        expression: `object.data.index != "${index}" || (${expression})`,
        message: 'it is false',
      })),
    },
  });
  await api.post(`${ADMISSION}/validatingadmissionpolicybindings`, {
    metadata: { name },
    spec: { policyName: name, validationActions: ['Deny'] },
  });
  const ask = (index) =>
    api
      .post('/api/v1/namespaces/default/configmaps?dryRun=All', {
        metadata: { name: 'case', labels: { policy: name } },
        data: { index: String(index) },
      })
      .then(
        () => true,
        (error) => {
          if (error.message.includes('it is false')) return false;
          if (error.message.includes('resulted in error')) return 'failed';
          throw error;
        },
      );
  await eventually(async () => (await ask(0)) === false);
  const verdicts = {};
  for (const [index, expression] of expressions.entries())
    verdicts[expression] = await ask(index + 1);
  return verdicts;
}

async function agrees(t, cluster, expressions) {
  const ours = {};
  for (const expression of expressions) ours[expression] = await verdict(expression);
  t.deepEqual(ours, await verdictsOfKubernetes(cluster, expressions));
}

/** Makes each expression that gives text into a test of whether it gives what it gives here. */
async function withOurResults(expressions) {
  const tests = [];
  for (const expression of expressions) {
    // In hex, which any label can hold.
    const hex = `"x%x".format([${expression}])`;
    const { plan } = await planner({ rules: [{ name: 'r', labelsFrom: `{"a": ${hex}}` }] });
    tests.push(`${hex} == "${plan().entries.get('a')}"`);
  }
  return tests;
}

const sample = (arbitrary, numRuns) => fc.sample(arbitrary, { seed: SEED, numRuns });
const textOf = (units, maxLength) =>
  fc.array(fc.constantFrom(...units), { maxLength }).map((parts) => parts.join(''));

test('every listed expression has the same result in Kubernetes', async (t) => {
  const { cluster } = await setUp(t);
  const { minor } = await cluster.api.get('/version');
  await agrees(t, cluster, [...TRUE, ...FAILING, ...(parseInt(minor) >= 35 ? TRUE_FROM_1_35 : [])]);
});

test('findAll finds what Kubernetes finds', async (t) => {
  const { pattern } = fc.letrec((tie) => ({
    pattern: fc.oneof(
      { maxDepth: 4, depthSize: 'large' },
      fc.constantFrom('a', 'b', 'ab', '.', '[ab]', '[^a]', '^', '$', '\\b', ''),
      fc.tuple(tie('pattern'), tie('pattern')).map((pair) => pair.join('')),
      fc.tuple(tie('pattern'), tie('pattern')).map((pair) => `(${pair.join('|')})`),
      fc
        .tuple(tie('pattern'), fc.constantFrom('*', '+', '?', '*?', '+?', '??', '{1,2}'))
        .map(([inner, repeat]) => `(?:${inner})${repeat}`),
    ),
  }));
  const calls = sample(fc.tuple(textOf('aab.', 8), pattern), 250).map(
    ([text, regex]) => `"${text}".findAll(r"${regex}").map(m, m + "x").join()`,
  );
  await agrees(t, (await setUp(t)).cluster, await withOurResults(calls));
});

test('text is cut and searched as in Kubernetes', async (t) => {
  const [text, part] = [textOf(['a', 'b', '😀'], 5), textOf(['a', 'a', '😀'], 2)];
  const number = fc.integer({ min: -1, max: 5 });
  const calls = sample(fc.tuple(text, part, number, number), 40).flatMap(([whole, some, m, n]) =>
    [
      `charAt(${m})`,
      `substring(${m})`,
      `substring(${m}, ${n})`,
      ...['', `, ${m}`].flatMap((last) => [
        `indexOf("${some}"${last})`,
        `lastIndexOf("${some}"${last})`,
        `split("${some}"${last}).map(p, p + "x").join()`,
        `replace("${some}", "c"${last})`,
      ]),
    ].map((method) => `string("${whole}".${method})`),
  );
  await agrees(t, (await setUp(t)).cluster, await withOurResults(calls));
});

test('quantities and versions are taken and ordered as in Kubernetes', async (t) => {
  const quantity = fc
    .tuple(
      fc.constantFrom('', '', '-', '+'),
      fc.constantFrom('0', '1', '1.5', '007', '1000', '1024', '.001', '9.'),
      fc.constantFrom('', 'n', 'u', 'm', 'k', 'K', 'Ki', 'M', 'Gi', 'Ei', 'E', 'e3', 'E-3', 'i'),
    )
    .map((parts) => parts.join(''));
  const version = fc
    .tuple(
      fc.constantFrom('1.0.0', '1.0.0', '1.2.0', 'v1.0.0', '1.0', '1', '01.00.0', '1..0'),
      fc.constantFrom('', '-', '-', '+'),
      textOf(['0', '1', '10', 'a', 'B', '.', '-'], 3),
    )
    .map((parts) => parts.join(''));
  await agrees(t, (await setUp(t)).cluster, [
    ...sample(fc.tuple(quantity, quantity), 120).map(
      ([a, b]) => `quantity("${a}").isLessThan(quantity("${b}"))`,
    ),
    ...sample(version, 80).flatMap((text) => [`isSemver("${text}")`, `isSemver("${text}", true)`]),
    ...sample(fc.tuple(version, version), 120).map(
      ([a, b]) => `semver("${a}", true).isLessThan(semver("${b}", true))`,
    ),
  ]);
});
