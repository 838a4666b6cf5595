import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { toCsv } from '../../src/cli/render/csv.js';
import { holds } from '../helpers/properties.js';

test('a formula stays text, and a number stays a number', (t) => {
  const cells = ['=1+1', '+1', '-1', '@A1', '  =1', '\t1', '\r1', '＝1', 'a=1', -1, 1.5, true];
  t.is(toCsv([cells]), "'=1+1,'+1,'-1,'@A1,'  =1,'\\u00091,'\\u000d1,'＝1,a=1,-1,1.5,true\r\n");
});

test('a reader gets each cell back, and none starts as a formula does', (t) => {
  const text = fc.array(fc.constantFrom(...'a =+-@",;\n')).map((parts) => parts.join(''));
  holds(t, [fc.array(text, { minLength: 1 })], (cells) => {
    const fields = [
      ...toCsv([cells]).matchAll(/(?:"((?:[^"]|"")*)"|([^",\r\n]*))(?:,|\r\n$)/gy),
    ].map(([, quoted, plain]) => plain ?? quoted.replaceAll('""', '"'));
    assert.deepEqual(
      fields.map((field) => field.replace(/^'/, '')),
      cells,
    );
    for (const field of fields) assert.doesNotMatch(field, /^\s*[=+\-@]/);
  });
});
