// One person's hands and eyes, in the page: a round trip for each key or look would make a long run slow.

const UNAWAITED = /^(hello|bye|ping|showing|warm|cells_changed|notebook_changed|answer_call|begin_call)$/;
const PATIENCE_MS = 45_000;
const CLOSERS = [
  { name: "Close", within: ".sheet" },
  { name: "Cancel", within: ".editor, .clash" },
  { name: "Discard edit" },
];
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const nameOf = (element) => element.ariaLabel ?? element.textContent.trim();

class Hands {
  unanswered = new Map();
  seen = new Set();
  gone = new Set();
  cellRun = null;
  panel = jupyterapp.shell.currentWidget;

  constructor() {
    this.kernel.anyMessage.connect((_, { direction, msg }) => {
      const content = msg.content?.data?.content;
      const widget = msg.content?.comm_id;
      if (widget) this.seen.add(widget);
      const key = `${widget} ${content?.view} ${content?.id}`;
      if (msg.header.msg_type === "comm_close") {
        // A view may speak just as its cell is run again, and a widget that is gone answers nothing.
        this.gone.add(widget);
        for (const each of this.unanswered.keys()) if (each.startsWith(widget)) this.unanswered.delete(each);
      } else if (direction === "send" && content?.command?.type && !UNAWAITED.test(content.command.type)) {
        if (!this.gone.has(widget)) this.unanswered.set(key, content.command.type);
      } else if (content?.type === "outcome") this.unanswered.delete(key);
    });
  }

  get kernel() {
    return this.panel.sessionContext.session.kernel;
  }

  async seeChat() {
    const [cell] = this.panel.content.widgets;
    const deadline = Date.now() + PATIENCE_MS;
    while (!this.all(".roster").length) {
      if (Date.now() > deadline) throw new Error(`No chat is shown: ${cell.node.textContent}`);
      await pause(100);
    }
  }

  all(selector, host = ".notebook-chat") {
    return [...(this.panel.node.querySelector(host)?.shadowRoot?.querySelectorAll(selector) ?? [])];
  }

  /** `within` is a selector, and `saying` narrows it. `name` is a pattern. */
  find({ name, within = ".shell", saying = "", underCell }) {
    return this.all(within, underCell ? ".notebook-chat-replies" : undefined)
      .filter((scope) => scope.textContent.includes(saying))
      .flatMap((scope) => [...scope.querySelectorAll("button, textarea, input")])
      .find((element) => new RegExp(`^(${name})$`).test(nameOf(element)) && !element.closest("[inert], :disabled"));
  }

  /** What is not there once the kernel has answered will not come, unless the caller is `sure` of it. */
  async reach(target) {
    if (!this.find(target) && !this.deaf) await this.answered();
    const deadline = Date.now() + (target.sure ? PATIENCE_MS : 0);
    while (!this.find(target) && Date.now() < deadline) await pause(10);
    return this.find(target);
  }

  async answered() {
    const deadline = Date.now() + PATIENCE_MS;
    for (let calm = 0; calm < 2; calm = this.unanswered.size ? 0 : calm + 1) {
      if (Date.now() > deadline) throw new Error(`Never answered: ${[...this.unanswered.values()]}`);
      await pause(4);
    }
  }

  /** JupyterLab tells only the page that restarted it, so in the other a cell waits for ever. */
  forgetKernel() {
    this.cellRun = null;
    for (const widget of this.seen) this.gone.add(widget); // their views go on asking
    this.unanswered.clear();
  }

  /** With the keyboard, or else with a double click whose second half lands `twice` ms later, on whatever is there. */
  async press(target, twice) {
    const button = await this.reach(target);
    if (!button) return false;
    if (twice === null) {
      button.focus({ preventScroll: true });
      button.click();
    } else {
      while (button.isConnected && button.matches(".decide[aria-disabled=true]")) await pause(20);
      button.scrollIntoView({ block: "nearest", behavior: "instant" });
      const { x, y, width, height } = button.getBoundingClientRect();
      const root = button.getRootNode();
      const click = (element, detail) =>
        element?.dispatchEvent(new MouseEvent("click", { detail, bubbles: true, cancelable: true, composed: true }));
      click(button, 1);
      await pause(twice);
      const second = root.elementFromPoint(x + width / 2, y + height / 2);
      if (!second?.closest(":disabled")) click(second, 2);
    }
    await pause(0);
    return true;
  }

  /** Resolves to the text that it replaces. */
  async type(target, text) {
    const field = await this.reach(target);
    if (!field) return null;
    const before = field.value;
    field.focus({ preventScroll: true });
    field.value = text;
    field.dispatchEvent(new InputEvent("input", { bubbles: true }));
    await pause(0);
    return before;
  }

  async key(target, key) {
    const field = await this.reach(target);
    field?.dispatchEvent(new KeyboardEvent("keydown", { ...key, bubbles: true, cancelable: true, composed: true }));
    await pause(0);
    return Boolean(field);
  }

  async texts(selector) {
    await this.answered();
    return this.all(selector).map(nameOf);
  }

  /** Holds back what the kernel sends, so this person acts on what they saw before the other one did. */
  lag() {
    const socket = this.kernel._ws;
    const [hear, held] = [socket.onmessage, []];
    socket.onmessage = (event) => held.push(event);
    this.deaf = () => {
      socket.onmessage = hear;
      for (const event of held) hear(event);
    };
  }

  catchUp() {
    this.deaf();
    this.deaf = null;
  }

  startCell(index, source) {
    this.panel.model.cells.get(index).sharedModel.setSource(source);
    this.panel.content.activeCellIndex = index;
    this.panel.content.deselectAll();
    const run = jupyterapp.commands.execute("notebook:run-cell").catch(() => {});
    this.cellRun = run;
    run.then(() => {
      if (this.cellRun === run) this.cellRun = null;
    });
  }

  /** Past JupyterLab's question about a file that the other person has saved since. */
  async save() {
    const { context, model } = this.panel;
    const file = { type: "notebook", format: "json", content: model.toJSON() };
    await jupyterapp.serviceManager.contents.save(context.path, file);
    model.dirty = false;
  }

  async tidy() {
    for (const target of CLOSERS) while (await this.press(target, null)) await this.answered();
    while (this.all(".asking textarea.field").some((field) => field.value)) {
      await this.type({ name: "Why not.*", within: ".asking:has(textarea:not(:placeholder-shown))" }, "");
    }
    for (const opener of this.all(":is(.opens-reason, [aria-haspopup])[aria-expanded=true]")) opener.click();
    const { cells, sharedModel } = this.panel.model;
    for (let index = cells.length - 1; index >= 0; index--) {
      if (!cells.get(index).id.startsWith("cell-")) sharedModel.deleteCell(index);
    }
  }

  async look() {
    await this.answered();
    const text = (selector) => this.all(selector).map((element) => element.textContent);
    const own = (article, selector) =>
      [...article.querySelectorAll(selector)]
        .filter((element) => element.closest("article") === article)
        .map((element) => element.textContent)
        .join(" ");
    const message = (article) => ({
      text: own(article, ".bubble, .reply-body > :not(.step, .card)"),
      is_edited: Boolean(article.querySelector(".editor")),
      footer: own(article, ".reply-footer .facts"),
      cards: article.querySelectorAll(".asking").length,
      changes: own(article, ".changes-head"),
      streaming: article.matches(".live"),
    });
    const cells = [...this.panel.model.cells];
    return {
      messages: this.all(".log article").map((article) => [article.dataset.message, message(article)]),
      has_older: this.all(".log .more").length > 0,
      queue: this.all(".queue > li").map((item) => (item.querySelector(".editor") ? null : item.textContent)),
      personas: this.all(".roster .member").map((member) => nameOf(member).split(",")[0]),
      title: text(".shell-title button")[0],
      total: text("[title='Cost by persona and model']").join(),
      busy: this.all(".composer-line [title^=Stop]").length > 0,
      docked: this.all("[aria-label=Undock]").length > 0,
      input: this.all(".composer-input")[0]?.value ?? "",
      fields: this.all("textarea, input").map((field) => field.value),
      unused: text(".card:has(> .asking-head.dim)"),
      kept_with_conversations: Object.entries(sessionStorage).filter(([key]) => /^notebook-chat:\w{16}:/.test(key)),
      alerts: text("[role=alert]"),
      is_cluttered: this.all(".editor, .sheet, [role=menu], .clash, .asking textarea").length > 0,
      cell_runs: this.cellRun !== null,
      cell: cells.find(({ id }) => id === "cell-1").sharedModel.getSource(),
      added_cells: cells.filter(({ id }) => !id.startsWith("cell-")).map((cell) => cell.sharedModel.getSource()),
    };
  }
}

globalThis.hands = new Hands();
