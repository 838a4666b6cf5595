import test from 'ava';
import { tolerates } from '../../src/schedule/tolerations.js';

const taint = (value) => ({ key: 'sla', value, effect: 'NoSchedule' });

test('Lt and Gt compare the taint with the toleration as 64-bit integers', (t) => {
  for (const [value, operator, bound, expected] of [
    ['1000', 'Gt', '950', true],
    ['950', 'Gt', '950', false],
    ['950', 'Lt', '950', false],
    ['99', 'Lt', '100', true],
    ['100', 'Lt', '99', false],
    ['0', 'Gt', '-1', true],
    ['9007199254740993', 'Gt', '9007199254740992', true],
    ['9223372036854775807', 'Gt', '0', true],
    ['9223372036854775808', 'Gt', '0', false],
    ['1', 'Lt', '9223372036854775808', false],
    ['0950', 'Gt', '1', false],
    ['1', 'Lt', '+5', false],
    ['1.5', 'Gt', '1', false],
    ['1e3', 'Gt', '1', false],
    ['high', 'Gt', '1', false],
    [undefined, 'Lt', '1', false],
    ['1', 'Gt', undefined, false],
  ]) {
    const toleration = { key: 'sla', operator, value: bound };
    t.is(tolerates(toleration, taint(value)), expected, `${value} ${operator} ${bound}`);
  }
});

test('the key and the effect must fit, and an unknown operator tolerates nothing', (t) => {
  for (const [toleration, expected] of [
    [{ key: 'sla', value: '5' }, true],
    [{ key: 'sla', operator: 'Equal', value: '6' }, false],
    [{ operator: 'Exists' }, true],
    [{ key: 'other', operator: 'Gt', value: '1' }, false],
    [{ key: 'sla', operator: 'Gt', value: '1', effect: 'NoExecute' }, false],
    [{ key: 'sla', operator: 'Near', value: '5' }, false],
  ]) {
    t.is(tolerates(toleration, taint('5')), expected, JSON.stringify(toleration));
  }
});
