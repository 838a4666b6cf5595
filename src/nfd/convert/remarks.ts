/** What a conversion has to say. Nothing is left out without a word. */
export class Remarks {
  /** What makes the result differ from NFD's. */
  readonly losses: string[] = [];
  /** What changes no label. */
  readonly notes: string[] = [];

  lose(place: string, message: string): void {
    this.losses.push(`${place}: ${message}`);
  }

  note(place: string, message: string): void {
    this.notes.push(`${place}: ${message}`);
  }
}
