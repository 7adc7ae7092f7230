// Runs one page's module for any host.
//
// The host passes in its transport:
//   request(compose): sends compose()'s message when it can and calls back with the frames;
//                     returns false while it cannot;
//   keep(gesture):    hands a finished gesture to ../visitor.py, and returns its stamp.
//
// A module is a function (root, live) that builds its elements and returns
//   show(scene, input): adopt what Python sent;  paint(frames, input): paint a reply.
// It edits live.input, calls live.move() as the hand moves, and live.finish(gesture) when it lifts.

import compare from "./compare.js";
import { element } from "./dom.js";
import draw from "./draw.js";
import explore from "./explore.js";
import interpolate from "./interpolate.js";
import lessons from "./lessons/index.js";
import player from "./player.js";
import sample from "./sample.js";

const PAGES = { compare, draw, explore, interpolate, sample, "train/player": player, ...lessons };
const OFFLINE = "No live connection: images update when you let go, and nothing can play.";

export class Live {
  moving = false;
  stamp = 0; // of the last gesture sent
  epoch = 0; // replies to input that Python has since replaced are dropped

  constructor(parent, data, transport) {
    this.transport = transport;
    this.name = data.page;
    this.root = element("div", { className: `live ${data.page.replace("/", " ")}` });
    this.status = element("p", { className: "offline", role: "status" });
    parent.append(this.root, this.status);
    this.page = PAGES[data.page](this.root, this);
  }

  receive(data) {
    // While the hand is ahead of Python, another answer is still to come.
    if (this.moving || data.stamp < this.stamp) return;
    this.epoch++;
    this.model = data.model;
    this.views = data.views;
    this.input = structuredClone(data.input);
    this.page.show(data.scene, this.input);
    this.page.paint(data.frames, data.input);
  }

  refresh() {
    const connected = this.transport.request(() => {
      const { epoch } = this;
      const sent = { ...this.input };
      const onReply = (frames) => epoch === this.epoch && this.page.paint(frames, sent);
      return [{ views: this.views, input: sent }, onReply];
    });
    const text = connected ? "" : OFFLINE;
    if (this.status.textContent !== text) this.status.textContent = text;
    clearTimeout(this.retry);
    if (!connected) this.retry = setTimeout(() => this.root.isConnected && this.refresh(), 1000);
    return connected;
  }

  move() {
    this.moving = true;
    this.refresh();
  }

  finish(gesture) {
    this.moving = false;
    this.stamp = this.transport.keep(structuredClone(gesture));
  }

  // Gestures that set this page's controls.
  choose(name, value) {
    this.chooseAll({ [name]: value });
  }

  chooseAll(chosen) {
    const values = Object.entries(chosen).map(([name, value]) => [`${this.name}.${name}`, value]);
    this.finish({ type: "controls", values: Object.fromEntries(values) });
  }
}
