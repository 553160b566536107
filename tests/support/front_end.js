// A small notebook front end that talks to a real kernel, and treats widgets as VS Code or Colab is known to.

const WIDGET_VIEW = "application/vnd.jupyter.widget-view+json";
const newId = () => crypto.randomUUID();

class FrontEnd {
  cells = [];
  models = new Map();
  requests = new Map();
  disposed = new Set();
  leakedKeys = [];
  dummyWrites = 0;
  /** How many times a custom message is delivered: 0 drops it, 2 repeats it. */
  copies = () => 1;

  constructor(host) {
    this.host = host;
    document.body.addEventListener("keydown", (event) => {
      if (!["Shift", "Control"].includes(event.key))
        this.leakedKeys.push(`${event.ctrlKey ? "Ctrl+" : ""}${event.key}`);
    });
  }

  /** Cells are renamed on every opening, as VS Code's are. */
  load(cells, path) {
    for (const cell of this.cells) cell.element.remove();
    this.cells = cells.map((saved) => {
      const element = document.body.appendChild(document.createElement("section"));
      return { saved, element, outputs: [], cleanUps: [], uri: `vscode-notebook-cell:${path}#${newId()}` };
    });
  }

  async connect(address) {
    // VS Code leaves the widgets on show, and says only that the kernel's object is disposed of.
    if (this.host === "vscode") for (const slot of [...this.disposed]) slot();
    else for (const id of [...this.models.keys()]) this.closeModel(id);
    this.socket?.close();
    this.socket = new WebSocket(address);
    this.socket.onmessage = ({ data }) => this.receive(JSON.parse(data));
    await new Promise((resolve, reject) => {
      this.socket.onerror = reject;
      this.socket.onopen = resolve;
    });
  }

  send(type, content, metadata = {}) {
    const header = { msg_id: newId(), msg_type: type, session: "page", username: "", version: "5.3" };
    this.socket.send(JSON.stringify({ channel: "shell", header, parent_header: {}, metadata, content }));
    return header.msg_id;
  }

  execute(content, cell, metadata) {
    return new Promise((resolve) => {
      this.requests.set(this.send("execute_request", { allow_stdin: true, silent: false, ...content }, metadata), {
        cell,
        resolve,
      });
    });
  }

  run(index) {
    const cell = this.cells[index];
    this.clear(cell);
    const hadOutputs = cell.outputs.length > 0;
    cell.outputs = [];
    const metadata = this.host === "colab" ? { colab: { cell_id: cell.saved.metadata.id } } : { cellId: cell.uri };
    const done = this.execute({ code: cell.saved.source }, cell, metadata);
    // When the editor reports that the old outputs are cleared, the extension forgets the cell's latest display id.
    if (this.host === "vscode" && hadOutputs) {
      cell.cleared = done
        .then(() => this.execute({ code: "", silent: true }))
        .then(() => delete cell.outputs.findLast(({ transient }) => transient?.display_id)?.transient);
    }
    return done;
  }

  clear(cell) {
    for (const cleanUp of cell.cleanUps.splice(0)) cleanUp();
    cell.element.replaceChildren();
  }

  /** What a page reload does to the widgets: they start again without a goodbye. */
  async reload() {
    for (const model of this.models.values()) {
      const old = await model.started;
      old.dead = true;
      await old.stop();
      model.started = undefined;
    }
    for (const cell of this.cells) {
      this.clear(cell);
      for (const output of cell.outputs) await this.draw(cell, output);
    }
  }

  receive({ header, parent_header, content }) {
    const request = this.requests.get(parent_header.msg_id);
    const model = this.models.get(content.comm_id);
    const type = header.msg_type;
    if (type === "execute_reply") request?.resolve(content);
    else if (type === "comm_open" && content.data.state?._esm) {
      this.models.set(content.comm_id, { id: content.comm_id, state: content.data.state });
    } else if (type === "comm_close") this.closeModel(content.comm_id);
    else if (type === "comm_msg" && content.data.method === "update")
      Object.assign(model?.state ?? {}, content.data.state);
    else if (type === "comm_msg" && content.data.method === "custom") {
      for (let n = this.copies(); n > 0; n--) model?.listener?.(structuredClone(content.data.content));
    } else if (!request?.cell) {
      // VS Code ignores output whose parent is not a cell's request.
    } else if (type === "display_data") {
      const output = { ...content, element: document.createElement("div") };
      request.cell.outputs.push(output);
      this.draw(request.cell, output);
    } else if (type === "update_display_data") {
      const shown = this.cells.flatMap((cell) => cell.outputs);
      for (const output of shown.filter(({ transient }) => transient?.display_id === content.transient.display_id)) {
        Object.assign(output, content);
        output.element.innerHTML = content.data["text/html"];
      }
    }
  }

  async draw(cell, output) {
    const el = cell.element.appendChild(output.element);
    const model = this.models.get(output.data[WIDGET_VIEW]?.model_id);
    el.innerHTML = output.data["text/html"] ?? "";
    if (!model) return;
    await cell.cleared;
    el.className = "cell-output-ipywidget-background";
    model.started ??= this.start(model);
    const { widget, proxy } = await model.started;
    cell.cleanUps.push(await widget.render({ model: proxy, el }));
  }

  async start(model) {
    const module = await import(URL.createObjectURL(new Blob([model.state._esm], { type: "text/javascript" })));
    const instance = { widget: module.default() };
    const accept = () => this.dummyWrites++;
    const context = { model: { setMetadata: accept, getMetadata() {}, sharedModel: { insertCell: accept } } };
    const disposed = { connect: (slot) => this.disposed.add(slot), disconnect: (slot) => this.disposed.delete(slot) };
    instance.proxy = {
      widget_manager: this.host === "colab" ? {} : { context, kernel: { disposed } },
      get: (name) => model.state[name],
      set: (name, value) => Object.assign(model.state, { [name]: value }),
      save_changes() {},
      off() {},
      on(event, listener) {
        if (event === "msg:custom") model.listener = listener;
      },
      send: (content) => {
        for (let n = instance.dead ? 0 : this.copies(); n > 0; n--) {
          this.send("comm_msg", { comm_id: model.id, data: { method: "custom", content } });
        }
      },
    };
    instance.stop = instance.widget.initialize({ model: instance.proxy });
    return instance;
  }

  closeModel(id) {
    this.models.get(id)?.started?.then((instance) => instance.stop());
    this.models.delete(id);
  }

  savedCells() {
    return this.cells.map(({ saved, outputs }) => ({
      ...saved,
      outputs: outputs.map(({ data, metadata }) => ({ output_type: "display_data", data, metadata })),
    }));
  }
}

globalThis.FrontEnd = FrontEnd;
