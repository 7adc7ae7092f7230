// Small building blocks. Text always goes in as text, never as HTML.

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const box = (className, ...children) => element("div", { className }, ...children);
export const note = (text = "") => element("p", { className: "note" }, text);
export const button = (text, onclick) => element("button", { type: "button", onclick }, text);

export function panel(title, ...children) {
  return element("section", {}, element("header", {}, ...[title].flat()), ...children);
}

// A button that saves a canvas or image, enlarged without smoothing.
export function saver(source, name) {
  const save = button("PNG", () => {
    const [width, height] = [source.naturalWidth ?? source.width, source.naturalHeight ?? source.height];
    const scale = Math.ceil(448 / width);
    const copy = element("canvas", { width: width * scale, height: height * scale });
    const context = Object.assign(copy.getContext("2d"), { imageSmoothingEnabled: false });
    context.fillRect(0, 0, copy.width, copy.height);
    context.drawImage(source, 0, 0, copy.width, copy.height);
    element("a", { href: copy.toDataURL(), download: `${name}.png` }).click();
  });
  return Object.assign(save, { className: "save", title: "Save as PNG" });
}

// A canvas that shows an image packed by ../wire.py, or nothing.
export function screen(name, title = name) {
  const canvas = element("canvas", { className: "pixels", role: "img", ariaLabel: name });
  const context = canvas.getContext("2d");
  function paint(image) {
    if (!image) return context.clearRect(0, 0, canvas.width, canvas.height);
    const [channels, height, width] = image.shape;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const bytes = atob(image.bytes);
    const pixels = new ImageData(width, height);
    const area = width * height;
    for (let i = 0; i < area; i++) {
      for (let c = 0; c < 3; c++) pixels.data[4 * i + c] = bytes.charCodeAt((c % channels) * area + i);
      pixels.data[4 * i + 3] = 255;
    }
    context.putImageData(pixels, 0, 0);
  }
  const save = saver(canvas, name.toLowerCase().replace(/\W+/g, "-"));
  return { paint, panel: panel([element("span", {}, title), save], canvas) };
}

// A range input that reports while it is dragged, by mouse, touch or keys.
export function slider(name, [min, max], live, onValue) {
  const input = element("input", { type: "range", min, max, step: max - min > 1 ? 0.01 : 0.002, ariaLabel: name });
  input.oninput = () => {
    onValue(input.valueAsNumber);
    live.move();
  };
  // A drag that ends where it began fires no change event.
  input.onchange = input.onpointerup = input.onpointercancel = () => live.moving && live.finish();
  return input;
}

// Calls back with positions from 0 to 1, whatever the zoom, until the pointer lifts anywhere.
export function drag(target, { start, move, end }) {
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
