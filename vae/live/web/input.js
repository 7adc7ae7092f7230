// Sliders and drags, by mouse, touch, pen or keys.

import { box, element, setText } from "./dom.js";

const SLOP = 6; // pixels that a finger moves before it is clear which way it is going

// A range input. It calls move(value) while it is dragged, then end().
export function slider(name, [min, max], { move, end }, step = max - min > 1 ? 0.01 : 0.002) {
  const input = element("input", { type: "range", min, max, step, ariaLabel: name });
  let moved = false;
  // The browser moves the thumb as soon as a finger lands, though the finger may mean to scroll.
  let finger = null;

  function report() {
    moved = true;
    move(input.valueAsNumber);
  }

  function lift() {
    if (moved) end();
    moved = false;
  }

  input.onpointerdown = (event) => {
    finger =
      event.pointerType === "touch" ? { x: event.clientX, y: event.clientY, value: input.value } : null;
  };
  input.onpointermove = ({ clientX, clientY }) => {
    if (!finger || Math.abs(clientX - finger.x) < Math.max(SLOP, Math.abs(clientY - finger.y))) return;
    finger = null;
    report();
  };
  input.onpointerup = ({ clientY }) => {
    if (finger && Math.abs(clientY - finger.y) >= SLOP) return input.onpointercancel();
    if (finger) report(); // a tap
    finger = null;
    lift(); // a drag that ends where it began fires no change event
  };
  input.onpointercancel = () => {
    if (!finger) return lift();
    finger.scrolling = true;
    input.value = finger.value;
  };
  input.onkeydown = () => (finger = null);
  input.oninput = () => {
    if (!finger) report();
    else if (finger.scrolling) input.value = finger.value;
  };
  input.onchange = lift;
  return input;
}

// A slider between its name and its value, which `describe` puts into words.
export function labelled(name, range, describe, { move, end, step = undefined }) {
  const value = element("span", { className: "value" });
  const input = slider(name, range, { move: (number) => (set(number), move(number)), end }, step);
  function set(number) {
    input.value = number;
    setText(value, (input.ariaValueText = String(describe(number))));
  }
  return { input, set, row: box("labelled", name, input, value) };
}

// Calls back with positions from 0 to 1, whatever the zoom, until the pointer lifts anywhere.
export function drag(target, { start = null, move, end }) {
  let pointer = null;
  function place(event) {
    const { left, top, width, height } = target.getBoundingClientRect();
    const fractions = [(event.clientX - left) / width, (event.clientY - top) / height];
    return fractions.map((value) => Math.min(1, Math.max(0, value)));
  }
  target.onpointerdown = (event) => {
    if (pointer !== null || event.button !== 0) return;
    pointer = event.pointerId;
    target.setPointerCapture(pointer);
    start?.();
    move([place(event)]);
  };
  target.onpointermove = (event) => {
    if (event.pointerId !== pointer) return;
    const events = event.getCoalescedEvents?.() ?? []; // a fast pen reports between frames
    move((events.length ? events : [event]).map(place));
  };
  target.onpointerup = target.onpointercancel = (event) => {
    if (event.pointerId !== pointer) return;
    pointer = null;
    end();
  };
}

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
