import fs from 'node:fs';
import path from 'node:path';
import { PROJECT } from '../../helpers/paths.js';

export interface Recipe {
  config: string;
  /** What the page says appears on the Node, one entry for each line. */
  onNode: string[];
  /** Each part of a pod spec that the page shows. */
  workloads: string[];
}

/** Every section of docs/cookbook.md is a recipe, and its first YAML block is its config. */
export function readRecipes(): Map<string, Recipe> {
  const page = fs.readFileSync(path.join(PROJECT, 'docs/cookbook.md'), 'utf8');
  const [, ...sections] = page.split(/^#{2,} /m);
  return new Map(
    sections.map((section) => {
      const [config, ...workloads] = blocksOf(section, 'yaml');
      const onNode = blocksOf(section, 'text').flatMap((text) => text.trim().split('\n'));
      return [section.split('\n', 1)[0], { config, onNode, workloads }];
    }),
  );
}

function blocksOf(section: string, language: string): string[] {
  return section.match(new RegExp(`(?<=^\`\`\`${language}\n)[^]*?(?=^\`\`\`)`, 'gm')) ?? [];
}
