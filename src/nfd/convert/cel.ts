// Writes conditions in CEL, leaving out whatever is always true or always false.

export type Cel = string;

export const TRUE: Cel = 'true';
export const FALSE: Cel = 'false';

export const quoted = (text: string): Cel => JSON.stringify(text);

/** Without its text in quotes, and without what is in brackets. */
function outline(expression: Cel): string {
  let depth = 0;
  return expression.replaceAll(/"(?:[^"\\]|\\.)*"|[^]/g, (token) => {
    depth += Number('([{'.includes(token)) - Number(')]}'.includes(token));
    return depth === 0 && token.length === 1 ? token : '';
  });
}

export function and(...conditions: Cel[]): Cel {
  const parts = [...new Set(conditions)].filter((part) => part !== TRUE);
  if (parts.includes(FALSE)) return FALSE;
  if (parts.length < 2) return parts[0] ?? TRUE;
  return parts.map((part) => (outline(part).includes('||') ? `(${part})` : part)).join(' && ');
}

export function or(...conditions: Cel[]): Cel {
  const parts = [...new Set(conditions)].filter((part) => part !== FALSE);
  if (parts.includes(TRUE)) return TRUE;
  if (parts.length < 2) return parts[0] ?? FALSE;
  return parts.map((part) => (outline(part).includes('&&') ? `(${part})` : part)).join(' || ');
}

export function not(condition: Cel): Cel {
  if (condition === TRUE || condition === FALSE) return condition === TRUE ? FALSE : TRUE;
  return outline(condition).includes(' ') ? `!(${condition})` : `!${condition}`.replace(/^!!/, '');
}

export function exists(list: Cel, variable: string, condition: Cel): Cel {
  if (condition === FALSE) return FALSE;
  return condition === TRUE ? `size(${list}) > 0` : `${list}.exists(${variable}, ${condition})`;
}

export function isAmong(value: Cel, choices: readonly Cel[]): Cel {
  if (choices.length < 2) return choices.length > 0 ? `${value} == ${choices[0]}` : FALSE;
  return `${value} in [${choices.join(', ')}]`;
}
