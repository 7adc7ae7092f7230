// Runs one page's module for any host.
//
// The host passes in its transport:
//   request(compose): sends compose()'s message when it can, and calls back with the frames;
//   keep(gesture): hands a finished gesture to Python, which answers through receive().
//
// A module is a function (root, live) that builds its elements and returns
//   show(scene, input): adopt what Python sent;  paint(frames, input): paint a reply.
// It edits live.input, calls live.move() as the hand moves, and live.finish() when it lifts.

import compare from "./compare.js";
import { element } from "./dom.js";
import draw from "./draw.js";
import explore from "./explore.js";
import interpolate from "./interpolate.js";
import sample from "./sample.js";

const PAGES = { compare, draw, explore, interpolate, sample };

export class Live {
  moving = false;
  epoch = 0; // replies to input that Python has since replaced are dropped

  constructor(parent, data, transport) {
    this.transport = transport;
    this.root = element("div", { className: `live ${data.page}` });
    this.stamp = data.stamp;
    parent.append(this.root);
    this.page = PAGES[data.page](this.root, this);
  }

  receive(data) {
    // While the hand is ahead of Python, another answer is still to come.
    if (this.moving || (data.stamp ?? 0) < this.stamp) return;
    this.epoch++;
    this.views = data.views;
    this.input = structuredClone(data.input);
    this.page.show(data.scene, this.input);
    this.page.paint(data.frames, data.input);
  }

  refresh() {
    this.transport.request(() => {
      const { epoch } = this;
      const sent = { ...this.input };
      const onReply = (frames) => epoch === this.epoch && this.page.paint(frames, sent);
      return [{ views: this.views, input: sent }, onReply];
    });
  }

  move() {
    this.moving = true;
    this.refresh();
  }

  finish() {
    this.moving = false;
    this.stamp = Math.max(Date.now(), this.stamp + 1);
    this.transport.keep({ stamp: this.stamp, input: structuredClone(this.input) });
  }

  // For a click: a gesture that ends as it begins.
  change(values) {
    Object.assign(this.input, values);
    this.refresh();
    this.finish();
  }
}
