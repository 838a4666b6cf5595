// The tables that the API server makes for `kubectl get -o wide`. They give a field or two of an
// object's spec or status for a small part of the object's bytes.
import type { KubernetesObject } from '@kubernetes/client-node';

export const AS_TABLE = 'application/json;as=Table;g=meta.k8s.io;v=v1';

export interface Table {
  columnDefinitions?: { name: string }[];
  rows?: { cells: unknown[]; object?: KubernetesObject | null }[];
}

export interface Row {
  /** The text in the column of this name, if there is such a column. */
  cell(column: string): string | undefined;
  /** Its metadata, where that was asked for. */
  object: KubernetesObject;
}

export function rowsOf({ columnDefinitions, rows }: Table): Row[] {
  // Any other reply must not pass for an empty table.
  if (!columnDefinitions) throw new Error('the API server sent no table where one was asked for');
  const columns = columnDefinitions.map(({ name }) => name);
  return (rows ?? []).map(({ cells, object }) => ({
    cell(column) {
      const value = cells[columns.indexOf(column)];
      return typeof value === 'string' ? value : undefined;
    },
    object: object ?? {},
  }));
}
