import v8 from 'node:v8';

/**
 * Over a long list, V8 would let garbage grow to four times what is kept, and on Node.js 24 its
 * young generation to 128 MiB. It refuses stored bytecode after this, so a short list does without.
 */
export function limitGarbage(): void {
  v8.setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=50');
}
