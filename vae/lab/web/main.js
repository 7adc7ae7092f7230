// Shows what ../dispatch.py sends, for any host.
//
// The host passes in:
//   request(compose): see pump.js; returns false while there is no connection;
//   keep(gesture):    hands a finished gesture to Python, and returns its stamp;
//   load(path):       imports a module of the lab;
//   and, if it has them, upload(file) and the address of its routes.
//
// A page is a function (root, live) that builds its elements and returns
//   show(scene): adopt what Python sent;  paint(frames, input): paint a reply.
// Its controls come from live.control(name). Other input goes into live.input, with live.move()
// as the hand moves, and live.send(name, value) when it lifts.
import { Controls } from "./controls.js";
import { box, button, element, save, setText } from "./dom.js";

const OFFLINE = "No live connection: images update when you let go, and nothing can play.";

export class Live {
  stamp = 0; // of the last gesture sent
  epoch = 0; // replies to input that Python has since replaced are dropped
  moving = false;
  pending = {}; // controls that are being dragged or typed in

  constructor(parent, host) {
    this.host = host;
    this.stage = box("stage");
    this.status = element("p", { className: "offline" });
    this.notices = box("");
    const messages = element("div", { className: "messages", role: "status" }, this.notices, this.status);
    parent.append(this.stage, messages);
  }

  async receive(data) {
    this.latest = data;
    const { default: build } = await this.host.load(`${data.folder}/page.js`);
    if (data !== this.latest) return;
    if (data.download && data.download.stamp !== this.saved) this.download(data.download);
    if (data.name !== this.data?.name) this.open(data, build);
    // While the hand is ahead of Python, another answer is still to come.
    else if (this.moving || data.stamp < this.stamp) return;
    this.epoch++;
    this.data = data;
    this.input = { ...structuredClone(data.input), ...this.pending };
    this.heading.forEach((node, i) => setText(node, data.heading[i]));
    this.notify(...data.notices);
    this.page.show(data.scene);
    this.controls.show(data.controls, this.pending);
    if (Object.keys(this.pending).length) this.refresh();
    else this.page.paint?.(data.frames, data.input);
    this.root.dataset.stamp = String(data.stamp);
  }

  open(data, build) {
    Object.assign(this, { data, moving: false, pending: {} });
    this.controls = new Controls(this);
    this.heading = [element("h1"), element("p")];
    this.header = element("header", {}, box("heading", ...this.heading));
    this.root = box(`live ${data.name.replace("/", " ")}`);
    this.stage.replaceChildren(this.header, this.root);
    this.page = build(this.root, this);
  }

  control = (name) => this.controls.place(name);
  row = (...names) => box("row", ...names.map(this.control));

  // Asks for the frames of the input as it is now.
  refresh() {
    if (!this.data.views.length) return true;
    const connected = this.host.request(() => {
      const [{ epoch }, sent] = [this, { ...this.input }];
      const onReply = (frames) => epoch === this.epoch && this.page.paint(frames, sent);
      return [{ views: this.data.views, input: sent }, onReply];
    });
    setText(this.status, connected ? "" : OFFLINE);
    clearTimeout(this.retry);
    if (!connected) this.retry = setTimeout(() => this.root.isConnected && this.refresh(), 1000);
    return connected;
  }

  move() {
    this.moving = true;
    this.refresh();
  }

  // A control on its way to a new value. It becomes the state's at the next commit.
  edit(name, value) {
    this.input[name] = this.pending[name] = value;
    this.controls.showValue(name, value);
    this.page.edited?.(name);
    return this.refresh();
  }

  commit = () => {
    const edits = Object.entries(this.pending);
    this.pending = {};
    for (const [name, value] of edits) this.keep(name, value);
  };

  send(name, value = null) {
    this.commit();
    this.moving = false;
    this.keep(name, value);
  }

  keep(name, value) {
    this.stamp = this.host.keep({ page: this.data.page, name, value: structuredClone(value) });
  }

  // Ctrl+Z, and Ctrl+Shift+Z or Ctrl+Y. A text field keeps its own.
  onKey(event) {
    const name = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[event.key?.toLowerCase()];
    const typing = ["text", "number"].includes(event.composedPath()[0].type);
    if (!name || !(event.ctrlKey || event.metaKey) || event.altKey || typing) return;
    event.preventDefault(); // or the browser takes back the typing in a field that was left
    event.stopPropagation();
    if (!this.moving && this.controls?.has(name)) this.send(name);
  }

  notify(...notices) {
    if (JSON.stringify(notices) === this.noticed) return;
    this.noticed = JSON.stringify(notices);
    const close = () =>
      Object.assign(
        button("×", () => this.notices.replaceChildren()),
        { ariaLabel: "Dismiss" },
      );
    this.notices.replaceChildren(...notices.map((text) => element("p", {}, text, close())));
  }

  async download({ stamp, name, content }) {
    this.saved = stamp;
    const packed = new Blob([Uint8Array.from(atob(content), (byte) => byte.charCodeAt(0))]);
    const file = await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).blob();
    save(URL.createObjectURL(file), name);
  }
}
