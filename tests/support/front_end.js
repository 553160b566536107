// A small notebook front end that talks to a real kernel, and treats widgets as VS Code or Colab is known to.

const WIDGET_VIEW = "application/vnd.jupyter.widget-view+json";
const newId = () => crypto.randomUUID();

class FrontEnd {
  cells = [];
  models = new Map();
  requests = new Map();
  disposed = new Set();
  leakedKeys = [];
  /** Whether each right-click brought up a menu. */
  menus = [];
  /** How far the wheel has scrolled the notebook. */
  wheeled = 0;
  dummyWrites = 0;
  /** How many times a custom message is delivered: 0 drops it, 2 repeats it. */
  copies = () => 1;

  constructor(host) {
    this.host = host;
    document.body.addEventListener("keydown", (event) => {
      if (!["Shift", "Control"].includes(event.key))
        this.leakedKeys.push(`${event.ctrlKey ? "Ctrl+" : ""}${event.shiftKey ? "Shift+" : ""}${event.key}`);
    });
    if (host !== "vscode") return;
    addEventListener("wheel", (event) => this.onWheel(event));
    addEventListener("contextmenu", (event) => this.onContextMenu(event));
  }

  /** VS Code scrolls the notebook, unless it finds something along `parentNode` that can still scroll. */
  onWheel({ target, deltaY, defaultPrevented }) {
    for (let node = target; node instanceof Element && node !== document.body; node = node.parentNode) {
      if (/visible|hidden/.test(getComputedStyle(node).overflowY)) continue;
      if (deltaY < 0 ? node.scrollTop > 0 : node.scrollTop + node.clientHeight < node.scrollHeight) return;
    }
    if (!defaultPrevented) this.wheeled += deltaY;
  }

  /** It replaces the browser's menu by its own, which is empty in an output unless an element asks for its items. */
  onContextMenu(event) {
    event.preventDefault();
    const asked = event.target.closest("[data-vscode-context]")?.dataset.vscodeContext ?? "{}";
    this.menus.push(JSON.parse(asked).preventDefaultContextMenuItems === false);
  }

  /** Cells are renamed on every opening, as VS Code's are. */
  load(cells, path) {
    for (const cell of this.cells) cell.element.remove();
    this.path = path;
    this.cells = cells.map((saved) => this.newCell(saved));
  }

  newCell(saved) {
    const element = document.body.appendChild(document.createElement("section"));
    return { saved, element, outputs: [], cleanUps: [], uri: `vscode-notebook-cell:${this.path}#${newId()}` };
  }

  /** VS Code takes every such payload, whether the cell failed or not, and puts each right under the cell. */
  setNextInputs(cell, payloads) {
    for (const { source, text, replace } of payloads) {
      if (source !== "set_next_input" || replace !== false) continue;
      const added = this.newCell({ cell_type: "code", id: newId(), metadata: {}, source: text, execution_count: null });
      this.cells.splice(this.cells.indexOf(cell) + 1, 0, added);
      cell.element.after(added.element);
    }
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
    cell.clearsNext = false;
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
    if (type === "execute_reply") {
      if (this.host === "vscode" && request?.cell) this.setNextInputs(request.cell, content.payload ?? []);
      request?.resolve(content);
    } else if (type === "comm_open" && content.data.state?._esm) {
      this.models.set(content.comm_id, { id: content.comm_id, state: content.data.state });
    } else if (type === "comm_close") this.closeModel(content.comm_id);
    else if (type === "comm_msg" && content.data.method === "update") {
      Object.assign(model?.state ?? {}, content.data.state);
      for (const name of Object.keys(content.data.state)) this.tell(model, `change:${name}`);
    } else if (type === "comm_msg" && content.data.method === "custom") {
      for (let n = this.copies(); n > 0; n--) this.tell(model, "msg:custom", content.data.content);
    } else if (!request?.cell) {
      // VS Code ignores output whose parent is not a cell's request.
    } else if (type === "clear_output") {
      request.cell.clearsNext = true;
      if (!content.wait) this.dropOutputs(request.cell);
    } else if (type === "display_data") {
      if (request.cell.clearsNext) this.dropOutputs(request.cell);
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

  tell(model, event, content) {
    for (const [name, listener] of model?.listeners ?? []) if (name === event) listener(structuredClone(content));
  }

  dropOutputs(cell) {
    this.clear(cell);
    cell.outputs = [];
  }

  /** Colab gives each cell's output a frame, which shares nothing with the others and is dropped without a word. */
  frameFor(cell) {
    const frame = cell.element.appendChild(document.createElement("iframe"));
    Object.assign(frame, { width: 800, height: 600 });
    return frame.contentDocument.body;
  }

  async draw(cell, output) {
    const el = (cell.framed ? this.frameFor(cell) : cell.element).appendChild(output.element);
    const model = this.models.get(output.data[WIDGET_VIEW]?.model_id);
    el.innerHTML = output.data["text/html"] ?? "";
    if (!model) return;
    // Only a chat's widget waits, so that its late output comes after the display id has been forgotten.
    if (!model.state._question) await cell.cleared;
    el.className = "cell-output-ipywidget-background";
    model.started ??= this.start(model, el.ownerDocument.defaultView);
    const { widget, proxy } = await model.started;
    const cleanUp = await widget.render({ model: proxy, el });
    if (!el.isConnected) cleanUp();
    else if (!cell.framed) cell.cleanUps.push(cleanUp);
  }

  async start(model, realm) {
    const address = URL.createObjectURL(new Blob([model.state._esm], { type: "text/javascript" }));
    const module = await new realm.Function("address", "return import(address)")(address);
    model.listeners = [];
    const instance = { widget: module.default() };
    const accept = () => this.dummyWrites++;
    const context = { model: { setMetadata: accept, getMetadata() {}, sharedModel: { insertCell: accept } } };
    const disposed = { connect: (slot) => this.disposed.add(slot), disconnect: (slot) => this.disposed.delete(slot) };
    instance.proxy = {
      widget_manager: this.host === "colab" ? {} : { context, kernel: { disposed } },
      get: (name) => model.state[name],
      set: (name, value) => Object.assign(model.state, { [name]: value }),
      save_changes() {},
      off: (event, gone) => (model.listeners = model.listeners.filter(([name, one]) => name !== event || one !== gone)),
      on: (event, listener) => model.listeners.push([event, listener]),
      send: (content) => {
        for (let n = instance.dead ? 0 : this.copies(); n > 0; n--) {
          this.send("comm_msg", { comm_id: model.id, data: { method: "custom", content } });
        }
      },
    };
    instance.stop = instance.widget.initialize({ model: instance.proxy });
    return instance;
  }

  /** A widget with nothing behind it. What it sends is dropped. */
  showAlone(state) {
    this.copies = () => 0;
    this.models.set("alone", { state });
    const output = { data: { [WIDGET_VIEW]: { model_id: "alone" } }, element: document.createElement("div") };
    return this.draw(this.newCell({}), output);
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
