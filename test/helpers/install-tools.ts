// Runs before ava, whose test files would otherwise race to install.
import { CONTROL_PLANE, ensureTools, HELM, howToGet, KUBECTL } from './tools.js';

for (const tools of [CONTROL_PLANE, HELM, KUBECTL]) {
  if (!ensureTools(tools)) console.error(`Some tests will be skipped: ${howToGet(tools)}`);
}
