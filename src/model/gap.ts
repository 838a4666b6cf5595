/** Why a rule of either kind has no answer: something that it reads is unknown. */
export function unknownGap(what: string): { state: 'unavailable'; message: string } {
  return { state: 'unavailable', message: `${what} is unknown` };
}
