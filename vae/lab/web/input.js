// Sliders and drags, by mouse, touch, pen or keys.

import { box, button, element, setText } from "./dom.js";

const PRESSES = 40; // of an arrow key, from one end of a slider to the other
const SLOP = 6; // pixels that a finger moves before it is clear which way it is going

// A range input. It calls move(value) while it is dragged, then end().
export function slider(name, [min, max], { move, end, step = null }) {
  const input = element("input", { type: "range", min, max, step: step ?? "any", ariaLabel: name });
  let moved = false;
  // The browser moves the thumb as soon as a finger lands, though the finger may mean to scroll.
  let finger = null;

  function report() {
    moved = true;
    move(+input.valueAsNumber.toFixed(4));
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
  input.onkeydown = (event) => {
    finger = null;
    if (step === 1 || !ARROWS[event.key] || event.altKey) return;
    event.preventDefault();
    const [across, down] = ARROWS[event.key];
    input.valueAsNumber += ((across - down) * (max - min)) / PRESSES;
    report();
    lift();
  };
  input.oninput = () => {
    if (!finger) report();
    else if (finger.scrolling) input.value = finger.value;
  };
  input.onchange = lift;
  return input;
}

// A slider between its name and its value.
export function labelled(name, range, hand) {
  const [input, value] = [slider(name, range, hand), element("span", { className: "value" })];
  function set(place, text) {
    if (input.valueAsNumber !== place) input.value = place;
    setText(value, (input.ariaValueText = text));
  }
  return { input, set, row: box("labelled", name, input, value) };
}

// It calls toggled() once `playing` has changed.
export function playButton(toggled) {
  const play = { playing: false, node: button("Play"), pause: null };
  play.node.className = "play";
  play.node.onclick = () => {
    play.playing = !play.playing;
    play.node.textContent = play.playing ? "Pause" : "Play";
    toggled();
  };
  play.pause = () => void (play.playing && play.node.click());
  return play;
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
