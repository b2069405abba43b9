// Where a graph comes from: a file, an example or the server's store.

import * as api from "./api.js";

const BAD_REQUEST = 400;

export class Source {
  /** Takes a `name`, and a `file`, an example's `path` and `credit`, or a stored `graph`. */
  constructor(fields) {
    Object.assign(this, { reading: {} }, fields);
  }

  static ofFile = (file) => new Source({ name: file.name, file });

  /** A file is sent again only if it is to be read in another way. */
  get isStored() {
    if (this.file) return this.sent === JSON.stringify(this.reading);
    return !this.path || Boolean(this.sent);
  }

  async store(task) {
    if (this.file?.size === 0) throw new api.Problem(`${this.name} is empty.`, BAD_REQUEST);
    task.step(`Reading ${this.name}`);
    const sent = JSON.stringify(this.reading);
    const query = { name: this.name, ...(this.file ? this.reading : { keep: false }) };
    const body = this.file ?? (await api.getFile(this.path));
    this.graph = await api.compute("graphs", query, task, body);
    this.sent = sent;
  }

  /** The server no longer has the graph. */
  forget() {
    this.sent = undefined;
  }
}
